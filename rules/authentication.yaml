# SPF, DKIM, DMARC and ARC, and the lists of senders.
#
# Spammers pass all of these, so a pass earns next to nothing. Forwarding and mailing lists make good
# mail fail them, so the failures come to 2.5 at most, and tuning may not raise them.
# spamfilter/models/dmarc_points.py adds what a policy of quarantine or reject asks for.

SPF_PASS:
  points: -0.001
  description: The envelope sender's domain permits this server (SPF)
  feature: spf:pass
  fixed: true
  hit: spf:pass
  miss: spf:neutral

SPF_FAIL:
  points: 0.8
  description: The envelope sender's domain forbids this server (SPF)
  feature: spf:fail
  fixed: true
  hit: spf:fail
  miss: spf:softfail

SPF_SOFTFAIL:
  points: 0.5
  description: The envelope sender's domain doubts this server (SPF)
  feature: spf:softfail
  fixed: true
  hit: spf:softfail
  miss: spf:fail

SPF_NEUTRAL:
  points: 0.001
  description: The envelope sender's domain neither permits nor forbids this server (SPF)
  feature: spf:neutral
  fixed: true
  hit: spf:neutral
  miss: spf:none

SPF_PERMERROR:
  points: 0.001
  description: The envelope sender's domain has a broken SPF record
  feature: spf:permerror
  fixed: true
  hit: spf:permerror
  miss: spf:none

SPF_HELO_PASS:
  points: -0.001
  description: The name in HELO permits this server (SPF)
  feature: spf:helo:pass
  fixed: true
  hit: spf:helo:pass
  miss: spf:pass

SPF_HELO_FAIL:
  points: 0.3
  description: The name in HELO forbids this server (SPF)
  feature: spf:helo:fail
  fixed: true
  hit: spf:helo:fail
  miss: spf:fail

SPF_HELO_SOFTFAIL:
  points: 0.2
  description: The name in HELO doubts this server (SPF)
  feature: spf:helo:softfail
  fixed: true
  hit: spf:helo:softfail
  miss: spf:softfail

DKIM_VALID:
  points: -0.05
  description: Has a valid DKIM signature
  feature: dkim:pass
  fixed: true
  hit: dkim:pass
  miss: dkim:fail

DKIM_VALID_AU:
  points: -0.05
  description: Has a valid DKIM signature from the author's domain
  feature: dkim:author
  fixed: true
  hit: dkim:author
  miss: dkim:pass

DKIM_INVALID:
  points: 0.1
  description: Is signed, but no DKIM signature is valid for the whole message
  feature: [dkim:fail, dkim:partial:fail]
  fixed: true
  hit: [dkim:fail, dkim:partial:fail]
  miss: dkim:unusable

DMARC_PASS:
  points: -0.001
  description: Meets the DMARC policy of the author's domain
  feature: dmarc:pass
  fixed: true
  hit: dmarc:pass
  miss: dmarc:none

DMARC_REJECT:
  points: 1.2
  description: Fails DMARC, and the author's domain asks for such mail to be rejected
  feature: dmarc:reject:fail
  fixed: true
  hit: dmarc:reject:fail
  miss: dmarc:fail

DMARC_QUAR:
  points: 0.9
  description: Fails DMARC, and the author's domain asks for such mail to be set aside
  feature: dmarc:quarantine:fail
  fixed: true
  hit: dmarc:quarantine:fail
  miss: dmarc:fail

DMARC_NONE:
  points: 0.3
  description: Fails DMARC, but the author's domain asks for no action
  when: dmarc:fail and not (dmarc:reject:fail or dmarc:quarantine:fail)
  fixed: true
  hit:
    - signs: ['dmarc:fail']
  miss:
    - signs: ['dmarc:fail', 'dmarc:reject:fail']
    - signs: ['dmarc:none']

ARC_VALID:
  points: -0.001
  description: Has a valid ARC chain
  feature: arc:pass
  fixed: true
  hit: arc:pass
  miss: arc:fail

ARC_INVALID:
  points: 0.1
  description: Has a broken ARC chain
  feature: arc:fail
  fixed: true
  hit: arc:fail
  miss: arc:pass

ARC_TRUSTED:
  points: -0.1
  description: A forwarder that you trust saw the author authenticated (ARC)
  feature: arc:vouched
  fixed: true
  hit: arc:vouched
  miss: arc:pass

# The models see only the wrapping. It is no cover, as a stranger's ciphertext shows nothing.
ENCRYPTED_MESSAGE:
  points: -2
  description: Encrypted with S/MIME or OpenPGP, and has nothing else to read
  header:
    content-type: '^application/(x-)?pkcs7-mime.*enveloped-data|^multipart/encrypted'
  when: body:empty and formatting:link_none and not __RISKY_FILE
  fixed: true
  hit:
    - message: |
        Content-Type: application/pkcs7-mime; smime-type=enveloped-data

        MIAG
  miss: [{body: It is encrypted}]

# Not more, because a correspondent's account can be taken over.
KNOWN_CORRESPONDENT:
  points: -3
  description: Authenticated mail from someone to whom a user has written
  feature: sender:correspondent
  hit: sender:correspondent
  miss: sender:authenticated

USER_IN_WELCOMELIST:
  points: -100
  description: The authenticated author, or the client's network, is on the allow list
  feature: sender:allowed
  fixed: true
  hit: sender:allowed
  miss: sender:unproven

WELCOMELIST_UNPROVEN:
  points: 0.001
  description: The author is on the allow list, but this message is not authenticated
  feature: sender:unproven
  fixed: true
  hit: sender:unproven
  miss: sender:allowed

USER_IN_BLOCKLIST:
  points: 100
  description: The sender, or the client's network, is on the block list
  feature: sender:blocked
  fixed: true
  hit: sender:blocked
  miss: sender:allowed
