# spamfilter's settings, read from /etc/spamfilter/config.yaml or --config.
#
# Every key is optional. A plain line shows the default. A line that begins "#key" is an example of
# something that is unset by default: remove the # to use it.
# An address is HOST:PORT, "[IPv6]:PORT" or a socket path. A relative path starts from this file's
# folder. After an edit, reload the daemon; `spamfilter doctor` checks the result.

# What is learned and recorded. Default: this folder if it exists, else ~/.local/state/spamfilter.
#state_dir: /var/lib/spamfilter
# Processes that scan mail. Default: one per core.
#workers: 2
# Mail that scores this or more is spam. 5.0 aims at one good message in a thousand.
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
  xforward_from: [127.0.0.0/8, "::1"]  # who is believed when naming the true client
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

# The LMTP proxy. It also takes the keys of `smtp`, but for `enabled` and `before_queue`.
#lmtp:
  #listen: 127.0.0.1:10024
  #next_hop: /run/dovecot/lmtp

# The spamd protocol, for spamc and Exim: docs/spamd.md
#spamd:
  #listen: 127.0.0.1:783
  #allow: [127.0.0.0/8, "::1"]      # who is served
  #tell_from: []                    # who may teach over TCP; on a Unix socket, all who can open it
  #max_size_mb: 100                 # the largest message, compressed or inflated
  #client_timeout: 30               # seconds that a client may stay silent

# The milter, for Postfix and Sendmail: docs/milter.md
#milter:
  #listen: 127.0.0.1:11332
  #allow: [127.0.0.0/8, "::1"]      # who is served
  #max_size_mb: 100                 # a larger message is scored on this much
  #client_timeout: 300              # seconds of silence allowed while a message is handed over
  #idle_timeout: 7200               # and otherwise

# The dashboard, /metrics, /healthz and the API: docs/dashboard.md
http:
  listen: 127.0.0.1:10030
  hosts: []                         # names that requests may use, besides localhost and addresses
  #password_file: /etc/spamfilter/password  # required if `listen` is not on loopback

# Folders that teach by themselves: docs/learning.md. In paths, * ? and [] match names.
learning:
  ham: []                           # Maildirs or plain folders in which all mail is ham
  spam: []                          # and those in which all mail is spam
  maildirs: []                      # people's mailboxes, such as [/var/vmail/*/*/Maildir]
  junk_folders: []                  # more names for Junk, beside the usual and translated ones
  trash_folders: []                 # more names for Trash, and other folders that teach nothing
  sent_folders: []                  # more names for Sent, whose recipients count as known
  separate_trainer: false           # true if `spamfilter trainer` runs as its own service
  poll: false                       # true uses no inotify; network disks are polled in any case
  rescan_minutes: 60                # how often all is listed again, in case a change was missed

# What happens to spam: docs/policy.md. By default it only gets headers.
policy:
  subject_tag: ""                   # such as "[SPAM]"; it breaks the message's DKIM signature
  reject_above: never               # a score; applies only in the milter and before the queue
  skip_authenticated: false         # true passes mail from logged-in clients without a scan
  #recipients:                      # by domain or address; the narrowest entry wins
    #example.org:
      #threshold: 6
      #subject_tag: "[SPAM]"
      #reject_above: 20
      #allow: [news@example.com]
      #block: [example.net]

# Who sent it: docs/senders.md and docs/authentication.md
senders:
  trusted_relays: []                # networks that pass mail on to you, such as a backup MX
  trust_private: true               # false: a private address is a relay only if named above
  allow: []                         # addresses and domains, which must authenticate, and networks
  block: []                         # the same forms: name@example.org, example.org, 192.0.2.0/24
  trusted_verifiers: []             # your servers whose Authentication-Results are believed
  verifiers_remove_forgeries: false # true only if they delete arriving fields with their name
  trusted_sealers: []               # forwarders and lists whose ARC seals are believed

# SPF, DKIM, DMARC and DNS lists: docs/dns.md
dns:
  enabled: true                     # false: no lookup of any kind
  resolvers: []                     # such as [127.0.0.1:53]; default: the system's
  deadline: 2.0                     # seconds for all of a message's lookups
  skip_domains: []                  # never sent to a list, nor are their subdomains
  # No list is asked until it is named. They have terms of use, and learn who writes to you.
  #lists:
    #- spamcop                      # a preset
    #- name: spamhaus-zen           # a preset with a subscription
      #key: yourkey
    #- name: office                 # a list of your own
      #zone: bl.example.org
      #kind: address                # or domain
      #whole_host: false            # true asks a list of domains about www.example.org as it is
      #listed: 127.0.0.2            # an entry that is always listed, for probing it
      #codes:                       # the answers that score
        #- answer: 127.0.0.2
          #points: 3                # below zero for an allow list
          #test: OFFICE_BL          # its name in X-Spam-Status
          #description: Listed by the office

# docs/rules.md
rules:
  #local: /etc/spamfilter/rules     # your rules and points; default: `rules` beside this file

# docs/scoring.md. A change relearns the stored lessons.
model:
  svm: true                         # false leaves Naive Bayes and the rules alone
  tune_rules: true                  # false keeps every rule at its authored points
  selection: none                   # or information-gain, chi-square, tf-idf, bm25, groups, l1
  keep_features: 20000              # how many features a selection keeps

# What is stored: docs/state.md
ledger:
  max_lessons_per_class: 100000     # beyond it the oldest expire; each takes under 10 KB
history:
  days: 30                          # how long verdicts are kept, for corrections and the dashboard
  max_megabytes: 2048               # past it the oldest go sooner; this holds a million
  subjects: true                    # false keeps no subjects, matched text or words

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
