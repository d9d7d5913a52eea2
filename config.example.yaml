# spamfilter's settings, read from /etc/spamfilter/config.yaml or --config.
#
# Every key is optional. A plain line shows the default. A line that begins "#key" is an example of
# something that is unset by default: remove the # to use it.
# An address is HOST:PORT, "[IPv6]:PORT" or a socket path. A relative path starts from this file's
# folder. After an edit, reload the daemon; `spamfilter doctor` checks the result.

# Where the filter keeps what it has learned, and its history of verdicts.
# Default: this folder if it exists, else ~/.local/state/spamfilter.
#state_dir: /var/lib/spamfilter
# How many processes scan mail. Default: one per core.
#workers: 2
# Mail that scores this or more is spam. 5.0 aims to flag at most one good message in 1,000.
threshold: 5.0
# Who may open the Unix sockets that the filter listens on. Default: the daemon's own group.
#socket_group: spamfilter-clients

# The SMTP proxy: docs/proxy.md
smtp:
  enabled: true                     # false for a site that uses only another listener
  listen: 127.0.0.1:10025           # where the mail server hands mail over
  next_hop: 127.0.0.1:10026         # where scored mail goes; it may speak SMTP or LMTP
  before_queue: false               # true if the sender is still connected, as with smtpd_proxy_filter
  allow: [127.0.0.0/8, "::1"]       # who is served; the next hop trusts us, so list only mail servers
  xforward_from: [127.0.0.0/8, "::1"]  # who may name the originating client with XFORWARD
  max_size_mb: 100                  # the largest message, unless the next hop's limit is lower
  client_timeout: 330               # seconds that a client may stay silent
  timeout: 60                       # seconds for the next hop to connect and answer a command
  delivery_timeout: 300             # seconds for it to take a message; at most 90 before the queue
  #next_hop_tls: true               # demand verified STARTTLS; default: if it is on another machine
  #next_hop_ca: /etc/ssl/own-ca.pem # who may sign its certificate; default: the system's authorities
  #tls:                             # offer STARTTLS to clients
    #certificate: /etc/ssl/mail.pem # with its chain
    #key: /etc/ssl/private/mail.key # default: in the certificate's file
    #required: false                # true refuses mail without it

# The LMTP proxy. It also takes the keys of `smtp`, except `enabled` and `before_queue`.
#lmtp:
  #listen: 127.0.0.1:10024
  #next_hop: /run/dovecot/lmtp

# The spamd protocol, for spamc and Exim: docs/spamd.md
#spamd:
  #listen: 127.0.0.1:783
  #allow: [127.0.0.0/8, "::1"]      # who is served
  #tell_from: []                    # who may train over TCP; on a Unix socket, all who can open it
  #max_size_mb: 100                 # the largest message, compressed or inflated
  #client_timeout: 30               # seconds that a client may stay silent

# The milter, for Postfix and Sendmail: docs/milter.md
#milter:
  #listen: 127.0.0.1:11332
  #allow: [127.0.0.0/8, "::1"]      # who is served
  #max_size_mb: 100                 # of a larger message, only this much is scored
  #client_timeout: 300              # seconds of silence allowed while a message is handed over
  #idle_timeout: 7200               # seconds of silence allowed at other times

# Limits for each login, which stop a hijacked account: docs/outgoing.md
#outgoing:
  #listen: 127.0.0.1:10035          # the milter for the submission ports
  #allow: [127.0.0.0/8, "::1"]      # who is served
  #recipients_per_hour: 1000        # mail past this is deferred; 0 for no limit
  #spam_per_day: 5                  # so many flagged messages suspend the login; 0 for no limit
  #threshold: 4.0                   # the score at which outgoing mail is flagged
  #default_domain: ""               # makes `ann` and `ann@` this domain one login
  #logins:                          # other limits, by login or by "@domain"
    #news@example.net:
      #recipients_per_hour: 20000
      #spam_per_day: 0

# The dashboard, /metrics, /healthz and the API: docs/dashboard.md
http:
  listen: 127.0.0.1:10030
  hosts: []                         # names that requests may use, besides localhost and addresses
  #password_file: /etc/spamfilter/password  # required if `listen` is not on loopback

# Folders that the filter learns from: docs/learning.md. Paths may use the wildcards * ? and [].
learning:
  ham: []                           # Maildirs or plain folders in which all mail is good (ham)
  spam: []                          # Maildirs or plain folders in which all mail is spam
  attached: []                      # those of them that hold reports with the message attached
  maildirs: []                      # people's mailboxes, such as [/var/vmail/*/*/Maildir]
  #imap:                            # people's mailboxes on IMAP servers: docs/imap.md
    #- host: mail.example.org       # as in its certificate
      #port: 993                    # default: 993, or 143 unless tls is implicit
      #tls: implicit                # or starttls; none only on loopback
      #ca_file: /etc/spamfilter/ca.pem    # default: the system's authorities
      #accounts: [{user: ann@example.org, password_file: /etc/spamfilter/ann.password}]
      #master: {user: spamfilter, password_file: /etc/spamfilter/imap.password}
      #master_separator: "*"        # log in as USER*MASTER; default: SASL PLAIN names both
      #users: [bob@example.org]     # the mailboxes that the master opens
      #users_file: /etc/spamfilter/imap.users    # more of them, one on each line
      #domain: example.org          # of the logins that have none
      #connections: 20              # at most so many at once
      #poll_seconds: 54             # how often an account without its own connection is checked
      #timeout_seconds: 30          # how long the server may be silent
  exclude: []                       # mailboxes not to learn from: paths, addresses or spamd:USER
  #addresses:                       # those that `status` has not found; the mailbox's own first
    #ann@example.org: [billing@example.org]
    #spamd:bob: [bob@example.org, sales@example.org]
  junk_folders: []                  # more names for Junk, beside the usual and translated ones
  trash_folders: []                 # more names for Trash, and other folders to ignore
  sent_folders: []                  # more names for Sent, whose recipients' mail is favoured
  #category_folders:                # moving mail here teaches a category: docs/categories.md
    #billing: topic/billing
  category_mailboxes: []            # whose folders do, named as in exclude; by default everyone's
  separate_trainer: false           # true if `spamfilter trainer` runs as its own service
  poll: false                       # true polls instead of using inotify; NFS is always polled
  rescan_minutes: 60                # how often to list all folders, in case a change was missed

# What happens to spam: docs/policy.md. By default it only gets headers.
policy:
  subject_tag: ""                   # such as "[SPAM]"; it breaks the message's DKIM signature
  reject_above: never               # refuse spam above this score (milter or before the queue)
  quarantine_above: never           # hold spam above this score in the quarantine
  skip_authenticated: false         # true passes mail from logged-in clients without a scan
  #recipients:                      # by domain or address; the narrowest entry wins
    #example.org:
      #threshold: 6
      #subject_tag: "[SPAM]"
      #reject_above: 20
      #quarantine_above: 12
      #allow: [news@example.com]
      #block: [example.net]

# Mail that policy.quarantine_above or antivirus.on_virus holds: docs/quarantine.md
quarantine:
  days: 30                          # then a message is deleted
  max_megabytes: 1024               # when full, spam is delivered flagged and a virus is deferred
  #next_hop: 127.0.0.1:10026        # where releases go; default: where the mail would have gone
  #next_hop_tls: false              # as under smtp, for that address
  #next_hop_ca: /etc/spamfilter/ca.pem
  digest_to: []                     # domains and addresses that are told what is held for them
  digest_hours: [7]                 # when, in local time
  #digest_from: help@example.org    # default: postmaster at the recipient's domain

# Allowed and blocked senders, and servers you trust: docs/senders.md and docs/authentication.md
senders:
  trusted_relays: []                # networks that pass mail on to you, such as a backup MX
  trust_private: true               # false trusts a private address only if it is named above
  allow: []                         # networks, and addresses or domains that pass SPF or DKIM
  block: []                         # such as name@example.org, example.org, 192.0.2.0/24
  trusted_verifiers: []             # your servers whose Authentication-Results are believed
  verifiers_remove_forgeries: false # true only if they delete incoming headers with their name
  trusted_sealers: []               # forwarders and lists whose ARC seals are believed
  honour_dmarc: true                # false: failing p=reject or p=quarantine flags nothing
  own_domains: []                   # default: those that you are seen to receive mail for
  protected_names: []               # such as Carol Diaz, or Carol Diaz <her.own@example.org>

# SPF, DKIM, DMARC and DNS lists: docs/dns.md
dns:
  enabled: true                     # false makes no lookup of any kind
  resolvers: []                     # such as [127.0.0.1:53]; default: the system's
  deadline: 2.0                     # seconds for all of a message's lookups
  skip_domains: []                  # domains that are never sent to a list, with their subdomains
  # No list is asked until you name it. Lists have terms of use, and learn who writes to you.
  #lists:
    #- spamcop                      # a built-in list
    #- name: spamhaus-zen           # a built-in list with a subscription
      #key: yourkey
    #- name: office                 # a list of your own
      #zone: bl.example.org
      #kind: address                # or domain
      #whole_host: false            # true asks a list of domains about www.example.org as it is
      #listed: 127.0.0.2            # an entry that is always listed, to test the list with
      #codes:                       # the answers that score
        #- answer: 127.0.0.2
          #points: 3                # below zero for an allow list
          #test: OFFICE_BL          # its name in X-Spam-Status
          #description: Listed by the office

# Viruses: docs/viruses.md
antivirus:
  #clamd: /run/clamav/clamd.ctl     # or HOST:PORT; unset, nothing is checked for viruses
  on_virus: flag                    # or quarantine, or reject (milter or before the queue)
  on_failure: defer                 # mail waits while clamd is away; mark lets it pass unchecked
  on_too_large: mark                # or flag, or reject: for mail over clamd's limits
  refuse_attachments: []            # such as [program, script, disk_image, macro, .apk]
  max_size_mb: 25                   # the lowest size limit in clamd.conf
  timeout: 60                       # seconds to wait for clamd's answer

# Your own rules: docs/rules.md
rules:
  #local: /etc/spamfilter/rules     # your rules and points; default: `rules` beside this file

# How the filter learns: docs/scoring.md. After a change here, it rebuilds its model.
model:
  svm: true                         # false scores with only Naive Bayes and the rules
  tune_rules: true                  # false never adjusts the rules' points to your mail
  selection: none                   # or information-gain, chi-square, tf-idf, bm25, groups, l1
  keep_features: 20000              # how many features a selection keeps: docs/classifiers.md
  # A second opinion on doubtful mail: a name on the Hugging Face hub, or a folder. docs/encoder.md
  #encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2

# What is stored: docs/state.md. The ledger is the training log, from which the model is made.
ledger:
  max_lessons_per_class: 100000     # how many ham, and how many spam, to keep; under 10 KB each
history:
  days: 30                          # how long verdicts are kept, for corrections and the dashboard
  max_megabytes: 2048               # past this size the oldest go sooner; it holds a million
  subjects: true                    # false keeps no subjects, matched text or words
log:
  addresses: true                   # false leaves sender, recipients and login out of a message's line

# Several machines that learn together: docs/cluster.md
cluster:
  #redis: redis://127.0.0.1:6379/0  # or rediss:// for TLS; unset, this machine learns alone
  #password_file: /etc/spamfilter/redis-password
  prefix: spamfilter                # begins every key, so that clusters can share a server
  name: ""                          # what `status` calls this node; default: the host's name
  keep_verdicts: true               # false keeps no copy of other nodes' verdicts
  sentinels: []                     # Sentinels to ask; the host in `redis` is then the master's name
  #sentinel_password_file: /etc/spamfilter/sentinel-password
  # With rediss:// only, these name files: ca_file, an authority to trust besides the system's;
  # cert_file and key_file, this node's certificate and key.
