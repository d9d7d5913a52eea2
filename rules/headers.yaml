# Forged and impossible headers, and the marks of bulk tools.

MISSING_DATE:
  points: 1.0
  description: Has no Date
  missing: date
  when: not __BOUNCE and not __INTERNAL
  hit: [{headers: {Date: ''}}]
  miss: [{subject: Lunch}]

MISSING_MID:
  points: 0.6
  description: The sender gave it no Message-ID
  when: (__NO_ID or header:id_added_on_arrival) and not __BOUNCE and not __INTERNAL
  hit: [{headers: {Message-ID: ''}}]
  miss: [{subject: Lunch}]

__NO_ID:
  missing: message-id
  # What Google's and Microsoft's servers put in its place.
  header: {message-id: 'smtpin_added_(missing|broken)@|\.prod\.protection\.outlook\.com>'}

INVALID_MSGID:
  points: 0.8
  description: The Message-ID is not of the form <left@right>
  when: header:id_malformed and not __BOUNCE
  hit: [{headers: {Message-ID: 'abc123'}}]
  miss: [{headers: {Message-ID: '<abc123@example.org>'}}]

INVALID_DATE:
  points: 2.0
  description: The Date is no date, or is in a time zone that does not exist
  when: (header:date_invalid or header:date_zone_impossible) and not __BOUNCE
  hit: [{headers: {Date: 03-04-2021}}, {headers: {Date: 'Thu, 4 Mar 2021 10:00:00 -1900'}}]
  miss: [{headers: {Date: 'Thu, 4 Mar 2021 10:00:00 +0545'}}]

DATE_AFTER_ARRIVAL:
  points: 1.5
  description: Dated long after it arrived, to stay on top of the inbox
  when: header:date_ahead and not __BOUNCE
  hit:
    - headers:
        Received: &arrival from a.example.org (a.example.org [11.22.33.44]) by mx.example.net; Thu, 4 Mar 2021 10:00:00 +0000
        Date: Sat, 6 Mar 2021 10:00:00 +0000
  miss:
    - headers: {Received: *arrival, Date: 'Thu, 4 Mar 2021 22:00:00 +1200'}

DATE_LONG_BEFORE_ARRIVAL:
  points: 0.7
  description: Dated a week or more before it arrived
  when: header:date_behind and not __LIST_POST and not __BOUNCE
  hit:
    - headers: {Received: *arrival, Date: 'Mon, 4 Jan 2021 10:00:00 +0000'}
  miss:
    - headers: {Received: *arrival, Date: 'Tue, 2 Mar 2021 10:00:00 +0000'}

HEADER_REPEATED:
  points: 1.5
  description: Has two of From, Subject or Date, of which programs show different ones
  when: header:field_repeated and not __BOUNCE
  hit: [{message: "From: a@example.org\nFrom: b@example.com\n\nHello\n"}]
  miss: [{subject: Lunch}]

SENDER_FIELD_NO_ADDRESS:
  points: 1.5
  description: The Sender field is a word, not an address
  header: {sender: '^[^@]{8,}$'}
  when: not __BOUNCE
  hit: abcdefghijkl
  miss: office@example.org

ORIGIN_IMPOSSIBLE:
  points: 1.5
  description: A header gives an IP address that cannot exist
  header:
    x-originating-ip: '\d\.(25[6-9]|2[6-9]\d|[3-9]\d\d)\b|\.\d+\.\d+[a-z]+\]?$'
    received: '\[(\d+\.){1,3}(25[6-9]|2[6-9]\d|[3-9]\d\d)[.\]]'
  hit: '[11.22.333.44]'
  miss: '[11.22.33.44]'

TO_UNDISCLOSED:
  points: 0.7
  description: Hides who it is addressed to
  header: {to: 'undisclosed|unlisted.recipients|^"?recipients"?[ :]|recipient list'}
  hit: 'undisclosed-recipients:;'
  miss: reader@example.net

TO_SORTED_STRANGERS:
  points: 2.0
  description: Sent to a slice of an alphabetical list of addresses
  feature: header:similar_recipients
  hit:
    - to: >-
        an@a.example, ana@b.example, and@c.example, ane@d.example, ang@e.example, ani@f.example,
        ann@g.example, ant@h.example
  miss: [{to: 'ann@example.org, bob@example.org'}]

SUBJECT_HAS_YOUR_ADDRESS:
  points: 1.0
  description: The subject is filled in with the recipient's address
  when: header:subject_has_recipient and not header:sender_is_brand
  hit: [{subject: Notice for reader@example.net}]
  miss: [{subject: Notice for readers}]

SUBJ_ALL_CAPS:
  points: 0.8
  description: The subject is all capitals
  feature: header:subject_capitals
  hit: [{subject: PLEASE READ THIS TODAY}]
  miss: [{subject: RFC 5321 and SMTP}]

SUBJECT_FALSE_REPLY:
  points: 0.8
  description: Says "Re:" but answers nothing
  when: __REPLY_SUBJECT and not __THREADED and not __QUOTES and not __BOUNCE and not __LIST_POST
  hit: [{subject: 'Re: your request'}]
  miss: [{subject: 'Re: your request', headers: {In-Reply-To: <1@example.net>}}]

SUBJECT_PADDED:
  points: 1.3
  description: The subject is strung with underscores or ends in a tag after padding
  header:
    subject:
      - '\S {8,}\S{3,12}$'
      - '_{3,}[# ]*\d{3,}'
      - '\b(your|you|we.{1,3}ve|will|has|been)_[a-z]{2,}'
  hit: ['Low rates            k7Qx2', Your_parcel is here]
  miss: Use max_size in the settings

SUBJECT_EXCITED:
  points: 0.5
  description: The subject has runs of ! or $, or a siren
  header: {subject: '!!!|\$\$|[⚠⛔🚨❗‼🚫❌]'}
  hit: Earn $$$ now
  miss: Welcome!

SUBJECT_ADVERT_LABEL:
  points: 3.0
  description: The subject carries the legal label for unsolicited advertising
  header: {subject: '^\W?adv\W? ?[:\]]|[ (]adv[:)]?$|未承諾広告|[(\[]광 ?고[)\]]'}
  hit: 'ADV: lower rates'
  miss: 'Advice: lower rates'

TEMPLATE_UNFILLED:
  points: 1.5
  description: A bulk tool's placeholder was left in
  header:
    any: '^(subject|from|to|message-id|date):.*([#%{\[](rand(om)?|rnd)[_\[(\d-]|[{\[%#]-?(e-?mail|f_?name|first_?name|domain|user(name)?)-?[}\]%#])'
  body: '[#%{\[](random|rnd)_[a-z]+|\[\[?-(email|domain|user)-\]|##(email|domain)##|(hi|hello|dear) [{\[](email|fname)[}\]]'
  hit: [{subject: 'A gift for {email}'}, {body: 'Dear [-Email-], sign in'}]
  miss: [{subject: A gift for you}]

PRIORITY_HIGH:
  points: 0.3
  description: Marks itself as of the highest priority
  header: {x-priority: '^1', x-msmail-priority: '^high'}
  hit: 1 (Highest)
  miss: 3 (Normal)

MAILER_BULK_TOOL:
  points: 2.0
  description: Sent by a program made for unsolicited mail
  header:
    x-mailer:
      - 'leaf ?php ?mailer|gammadyne|sendblaster|turbo-?mailer|atomic ?mail|supermailer|ultramailer'
      - '(mass|bulk|stealth|inbox) ?(e-?)?(mailer|sender)|advanced mass|group ?mail|dynamic opt'
  hit: Example Mass Mailer 3
  miss: Apple Mail (2.3731)

MAILER_OF_LIST_RENTERS:
  points: 0.8
  description: Sent by self-hosted campaign software, under a name that is not the domain's
  header: {x-ebs: '/lists/block-address', x-mailer-lid: '^.', x-mailer-recptid: '^.'}
  when: header:name_unrelated and __UNKNOWN_SENDER
  hit: [{from: Big Savings <kj@example.org>, headers: {X-Mailer-LID: '3'}}]
  miss: [{from: Example <news@example.org>, headers: {X-Mailer-LID: '3'}}]

MAILER_RANDOM:
  points: 1.2
  description: The mail program's name is a random string
  case: true
  header: {x-mailer: '^([a-z]+[A-Z]+[0-9]*){4,}[a-z]*$|^[a-z]{2,12} [a-z]{2,12}[ -]\d\d$'}
  hit: kQzrTbWxoPl
  miss: [PHPMailer 6.8, YahooMailNeo]

MESSAGE_ID_OF_BULK_TOOL:
  points: 1.8
  description: The Message-ID is in the form that a common bulk tool writes
  case: true
  header: {message-id: '^<\d{14}\.[0-9A-F]{16}@|^<0000[0-9a-f]{8}\$0000[0-9a-f]{4}\$0000[0-9a-f]{4}@'}
  hit: <20210304100000.0123456789ABCDEF@example.org>
  miss: <20210304100000.0123456789@example.org>

RANDOM_TAG:
  points: 0.8
  description: The subject or text ends in random letters, to make each copy differ
  when: (header:subject_random_ending or body:random_ending) and not __BOUNCE and not __WELL_KEPT
  hit: [{subject: Low rates qzkvhwxtpj}, {body: See our site. qzkvhwxtpj}]
  miss: [{subject: Greetings from Szczecin}]

SUBJECT_HAS_YOUR_MAILBOX:
  points: 1.0
  description: The subject calls the reader by the first half of their address
  when: header:subject_has_mailbox and __UNKNOWN_SENDER and not formatting:link_to_sender
  hit: [{subject: 'Hello annlee, 80% off', to: annlee@example.net}]
  miss: [{subject: 'Hello Annabel, 80% off', to: annabel@example.net}]

__SUBJECT_SELLS:
  header: {subject: '\d ?%|\$ ?\d|\b(free|cheap\w*|discounts?|lowest|guaranteed|save|earn|cash|offer|prices?)\b'}

__OUTLOOK_EXPRESS:
  header: {x-mailer: '^microsoft outlook express [56]'}

__OUTLOOK_ID:
  header: {message-id: '^<[0-9a-f]{8,12}\$[0-9a-f]{8}\$[0-9a-f]{8}@|^<[0-9a-f]{32}@|^<[a-z]+\d*-?(dav|oe)\d|^<(oe|dav)\d|@phx\.gbl'}

FORGED_MUA_OUTLOOK:
  points: 1.8
  description: Claims to be from Outlook Express, but lacks that program's Message-ID
  when: __OUTLOOK_EXPRESS and not __OUTLOOK_ID
  hit: [{headers: {X-Mailer: Microsoft Outlook Express 6.00}}]
  miss:
    - headers:
        X-Mailer: Microsoft Outlook Express 6.00
        Message-ID: <000a01c1aaaa$11112222$0100a8c0@desk>

__DESKTOP_MAILER:
  header: {x-mailer: '^(microsoft outlook|the bat|qualcomm|aol \d|foxmail)'}

__SINGLE_HTML:
  header: {content-type: '^text/html'}

FORGED_OUTLOOK_HTML:
  points: 2.0
  description: Claims a desktop mail program that always sends plain text beside HTML
  when: __SINGLE_HTML and __DESKTOP_MAILER
  hit: [{message: "X-Mailer: Microsoft Outlook 16.0\nContent-Type: text/html\n\n<p>Hello</p>\n"}]
  miss: [{headers: {X-Mailer: Microsoft Outlook 16.0}}]

SENT_AS_SERVER_ROOT:
  points: 1.0
  description: Sent from a rented server that still has its factory name
  header:
    message-id: '@(ubuntu|debian|centos|vps|vmi?\d|srv\d{4}|win-[a-z0-9]{11})[a-z0-9-]*(\.localdomain|\.contaboserver\.net)?>'
  when: not __LOCAL_SENDER and (formatting:html_only or formatting:links_all_elsewhere)
  hit: [{headers: {Message-ID: <1@ubuntu-s-1vcpu-1gb>}, url: 'https://other.example/'}]
  miss: [{headers: {Message-ID: <1@ubuntu>}}]

FORGED_PROVIDER:
  points: 1.2
  description: From a large mailbox provider, but it never passed through their servers
  when: >
    header:provider_forged and not __BOUNCE and not __AUTHENTICATED and not (__THREADED and
    body:list_footer)
  hit: [{from: example@gmail.com, headers: {Received: *arrival}}]
  miss:
    - from: example@gmail.com
      headers:
        Received: from mail-a.google.com (mail-a.google.com [11.22.33.44]) by mx.example.net

DOMAINKEYS_LEFTOVER:
  points: 0.7
  description: Signed with DomainKeys, the long-dead forerunner of DKIM, by a bulk tool
  header: {domainkey-signature: '^.'}
  when: not header:sender_free_mail and not header:sender_is_brand and not __LIST_POST
  hit: a=rsa-sha1; d=example.org
  miss: [{headers: {DKIM-Signature: v=1; d=example.org}}]

RDNS_NONE:
  points: 0.4
  description: The sending server has no reverse DNS name
  feature: header:client_unnamed
  hit: [{headers: {Received: 'from a.example.org (unknown [11.22.33.44]) by mx.example.net'}}]
  miss: [{headers: {Received: *arrival}}]

RDNS_DYNAMIC:
  points: 0.3
  description: The sending server's name is that of a home line or an unconfigured machine
  feature: header:client_dynamic
  hit:
    - headers: {Received: 'from a.example.org (dsl-44.isp.example [11.22.33.44]) by mx.example.net'}
  miss: [{headers: {Received: *arrival}}]

HELO_FORGED:
  points: 2.1
  description: The sending server greeted with another's address or a provider's domain
  feature: [header:helo_other_address, header:helo_forged]
  when: not __BOUNCE
  hit:
    - headers: {Received: 'from yahoo.com (a.example.org [11.22.33.44]) by mx.example.net'}
  miss: [{headers: {Received: *arrival}}]

HELO_NO_DOMAIN:
  points: 0.9
  description: The sending server greeted without a domain name
  feature: [header:helo_no_domain, header:helo_address]
  hit: [{headers: {Received: 'from User (a.example.org [11.22.33.44]) by mx.example.net'}}]
  miss: [{headers: {Received: *arrival}}]
