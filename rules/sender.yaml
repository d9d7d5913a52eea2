# Who the mail says it is from. The brands and kinds of domain are in spamfilter/features/signals/.

FROM_POSES_AS_BRAND:
  points: 3.0
  description: The sender's name is a brand or authority, but the address is not theirs
  when: header:name_poses_as_brand and not __INTERNAL and not __BOUNCE
  hit:
    - from: PayPal Billing Team <help@example.org>
    - from: Microsoft <accounts2@outlook.com>
    - from: Internal Revenue Service <refunds@example.org>
  miss:
    - from: PayPal <service@paypal.co.uk>
    - from: Chase Example <chase@example.org>
    - from: Internal Revenue Service <news@service.irs.gov>

FROM_MENTIONS_BRAND:
  points: 1.0
  description: The sender's name mentions a brand that does not own the address
  when: header:name_mentions_brand and not __INTERNAL and not __BOUNCE
  hit: [{from: Walmart Mystery Pallets <deals@example.org>}]
  miss: [{from: Apple Valley Dental <desk@example.org>}]

FROM_CLAIMS_AUTHORITY:
  points: 1.0
  description: Named as a tax office, court or police force, without a government's address
  header:
    from.name:
      - '\b(tax (authority|office|administration|refund)|revenue (service|agency|authority)|customs (office|service)|federal (police|reserve)|central bank|(high|supreme) court|ministry of|department of (justice|treasury|homeland))\b'
      - '\b(bundespolizei|zollamt|steuerverwaltung|gendarmerie|police nationale|finances publiques|guardia civil|policía nacional|polizia (postale|di stato)|polícia (federal|civil)|tribunal de justiça|urząd skarbowy)\b'
  when: __UNKNOWN_SENDER and not header:sender_is_government and not formatting:link_to_sender
  hit: National Tax Authority
  miss: [{from: National Tax Authority <a@example.gov>}, {from: Lee Tax Advice <a@example.org>}]

FROM_MISSPELLS_BRAND:
  points: 2.0
  description: The sender's name spells a brand with look-alike characters
  feature: header:name_misspells_brand
  hit: [{from: Micr0soft <desk@example.org>}, {from: NetfIix <desk@example.org>}]
  miss: [{from: Netflix <info@netflix.com>}]

FROM_LOOKALIKE_DOMAIN:
  points: 2.5
  description: The sender's domain is a misspelling of a brand's
  feature: header:sender_imitates_brand
  hit: [{from: desk@paypa1.example}, {from: desk@micorsoft.example}]
  miss: [{from: desk@microsoft.com}, {from: desk@paypoint.example}]

FROM_BRAND_IN_HOST:
  points: 1.0
  description: The sender's host name holds a brand that does not own it
  feature: header:sender_borrows_brand
  hit: [{from: desk@paypal.com.example.org}, {from: desk@netflix-billing.example}]
  miss: [{from: desk@mail.paypal.com}]

FROM_HOMOGRAPH:
  points: 3.5
  description: The sender's domain uses foreign letters that pass for Latin ones
  feature: header:sender_homograph
  hit: [{from: desk@xn--exmple-4nf.example}]
  miss: [{from: desk@xn--bcher-kva.example}]

FROM_NAME_OTHER_ADDRESS:
  points: 1.8
  description: The sender's name is an address at another domain
  # The site's own web form names its visitor so, and sends replies there.
  when: >
    header:name_has_other_address and not __REWRITTEN_BY_LIST and not __BOUNCE and not
    (header:sender_in_recipient_domain and header:reply_to_other_domain and not
    formatting:links_all_elsewhere)
  hit: [{from: '"boss@bank.example" <someone@example.org>'}]
  miss: [{from: '"ann@example.org" <ann@example.org>'}]

FROM_NAME_OTHER_DOMAIN:
  points: 0.3
  description: The sender's name is a domain other than the address's
  feature: header:name_has_other_domain
  hit: [{from: '"example.com" <desk@other.example>'}]
  miss: [{from: '"example.com" <desk@example.com>'}]

FROM_NAME_YOUR_DOMAIN:
  points: 2.5
  description: An outside sender puts the recipient's domain in its name
  # A service that runs the site's web form does so too, and sends replies to the visitor.
  when: >
    header:name_has_recipient_domain and not __REWRITTEN_BY_LIST and not __BOUNCE and not
    (header:reply_to_other_domain and not formatting:links_all_elsewhere and not __PHISHING_LURE)
  hit: [{from: '"example.net Support" <it@other.test>'}]
  miss: [{from: '"example.net Support" <it@example.net>'}]

FROM_NAME_YOUR_MAILBOX:
  points: 1.5
  description: The sender's name is filled in from the recipient's address
  when: header:name_has_recipient and __UNKNOWN_SENDER
  hit: [{from: ann.lee82 <a@example.org>, to: ann.lee82@example.net}]
  miss: [{from: Ann Lee <a@example.org>, to: ann.lee82@example.net}]

FROM_LOOKS_LIKE_YOUR_DOMAIN:
  points: 2.5
  description: The sender's domain is one slip away from the recipient's
  feature: header:sender_imitates_recipient
  hit: [{from: boss@exarnple.example}, {from: boss@exmaple.example}]
  miss: [{from: boss@example.net}, {from: boss@sample.example}]

FROM_YOUR_DOMAIN_OUTSIDE:
  points: 1.0
  description: From the recipient's own domain, yet handed in by a stranger's server
  when: >
    header:own_domain_from_outside and not __AUTHENTICATED and not __BOUNCE and not
    __REWRITTEN_BY_LIST and (not __LIST_POST or FROM_IS_RECIPIENT) and not route:invitation
  hit:
    - from: it@example.net
      headers: &outside
        Received: from vps.other.example (vps.other.example [11.22.33.44]) by mx.example.net with ESMTP
  miss:
    - {from: it@example.org, headers: *outside}
    - {from: it@example.net, headers: *outside, signs: ['sender:authenticated']}

FROM_IS_RECIPIENT:
  points: 0.6
  description: From and To are the same address
  when: header:sender_is_recipient and not __REWRITTEN_BY_LIST and not __AUTHENTICATED
  hit: [{from: reader@example.net}]
  miss: [{from: writer@example.net}]

FROM_NO_ADDRESS:
  points: 2.0
  description: From holds no usable address
  when: >
    (header:sender_missing or header:sender_invalid) and not __BOUNCE and not __FROM_MAIL_SYSTEM and
    not __LOCAL_SENDER
  hit: [{from: Prize Office}, {from: "desk@sho'p.example"}]
  miss: [{from: MAILER-DAEMON}, {from: root@backup1}]

FROM_RANDOM_DOMAIN:
  points: 1.8
  description: The sender's domain is random letters
  feature: header:sender_random_domain
  hit: [{from: desk@qzkvhwxtpj.example}]
  miss: [{from: desk@schwarzwaldklinik.example}, {from: desk@szczecin.example}]

FROM_RANDOM_PARTS:
  points: 0.8
  description: The sender's mailbox or host is random letters
  when: (header:sender_random_host or header:sender_random_mailbox) and not __LIST_POST
  hit: [{from: desk@qzkvhwxtpj.example.org}, {from: xkqvzjwh@example.org}]
  miss: [{from: jkowalczyk@mail.example.org}]

FROM_CHEAP_DOMAIN:
  points: 1.3
  description: The sender's domain has a suffix that costs next to nothing
  feature: header:sender_cheap_domain
  hit: [{from: desk@example.cyou}, {from: desk@example.sa.com}]
  miss: [{from: desk@example.com}]

FROM_DISPOSABLE_DOMAIN:
  points: 1.2
  description: The sender's domain has a suffix that is seldom seen in good mail
  feature: header:sender_disposable_domain
  hit: [{from: desk@example.sbs}]
  miss: [{from: desk@example.shop}]

FROM_NUMBERED_MAILBOX:
  points: 0.6
  description: From a pupil's or member's number, as stolen accounts often are
  header: {from.address: '^[a-z]{0,2}[0-9]{5,}@'}
  when: __UNKNOWN_SENDER and not header:sender_free_mail
  hit: 20419988@school.example
  miss: ann1982@example.org

__MAILBOX_BY_THE_DOZEN:
  header: {from.address: '^[a-z.]{4}[a-z.]*\d{5}\d*@|^[a-z]{3}[a-z]*\d\d+[a-z]+\d\d+[a-z]*@'}
  when: header:sender_free_mail

__JAPANESE:
  body: 'ます|ください'

FROM_FOREIGN_TO_TEXT:
  points: 1.8
  description: Japanese text from a Chinese or throwaway domain
  header: {from.address: '\.(cn|top|xyz|shop|icu|cfd|sbs|vip)$'}
  when: __JAPANESE and (header:name_unrelated or __PHISHING_LURE)
  hit: [{from: Card Centre <a@example.cn>, body: ご確認ください}]
  miss: [{from: Card Centre <a@example.jp>, body: ご確認ください}]

FROM_FREE_TENANT:
  points: 1.3
  description: The sender's domain is one that a cloud service hands out for free
  when: header:sender_free_hosting and not __BOUNCE
  hit: [{from: desk@example.firebaseapp.com}, {from: desk@example.onmicrosoft.com}]
  miss: [{from: desk@example.com}]

FREEMAIL_FROM:
  points: 0.001
  description: From a mailbox that anyone can open
  feature: header:sender_free_mail
  hit: [{from: example@gmail.com}]
  miss: [{from: ann@example.org}]

FREEMAIL_FORGED_REPLYTO:
  points: 2.0
  description: Replies go to a free mailbox, though the sender is elsewhere
  when: >
    header:reply_to_free_mail and not header:sender_free_mail and not header:sender_is_brand and not
    header:sender_in_recipient_domain
  hit: [{reply-to: example@gmail.com}]
  miss: [{reply-to: help@example.com}]

FREEMAIL_REPLYTO:
  points: 1.2
  description: Replies go to a different free mailbox than the sender's
  when: header:reply_to_free_mail and header:sender_free_mail
  hit: [{from: example@yahoo.com, reply-to: example@gmail.com}]
  miss: [{from: example@gmail.com, reply-to: example@gmail.com}]

__ROLE_NAME:
  header:
    from.name:
      - '(^|[ _.-])(support|help ?desk|service ?desk|admin|administrator|administration|security|billing|payments?|verification|notifications?|notice|alerts?|department|dept|webmail|postmaster|payroll)($|[ _.-])'
      - '\b(customer (care|service)|mail (server|system|delivery)|human resources|account team|bank)\b'
      - '\b(kundenservice|kundendienst|service client|servicio al cliente|servizio clienti|atendimento|klantenservice|kundeservice|kundtjänst|suporte|soporte)\b'

FREEMAIL_POSES_AS_OFFICE:
  points: 1.5
  description: A department's name on a free mailbox
  when: __ROLE_NAME and header:sender_free_mail and not __BOUNCE
  hit: [{from: Billing Department <example@gmail.com>}]
  miss: [{from: Billing Department <billing@example.org>}]

FROM_NAME_IS_ALARM:
  points: 1.5
  description: The sender's name is an alarm or a bait, not a name
  header:
    from.name:
      - '(f[il1]nal|last|urgent)[ _.-]*(n[o0]t[il1]ce|warning|reminder)'
      - 'payment[ _.-]*(declined|fail|expired)|declined[ _.-]*payment|action[ _.-]*required'
      - 'account[ _.-]*(suspen|locked|blocked|verif)|(storage|mailbox|cloud)[ _.-]*(full|limit)'
      - '^\W*(congratulations?|you.{0,6} (won|winner)|urgent|attention|glückwunsch|félicitations|gefeliciteerd|parabéns)'
  hit: [Final Notice, Payment-Declined]
  miss: Example Payments

FROM_NAME_DECORATED:
  points: 1.2
  description: The sender's name is strung together or padded with punctuation
  header:
    from.name:
      - '^[^@]*[a-z]_[a-z]+_[a-z][^@]*$'
      - '^ *[_#^*~!=|]|[ _]_ *$|[a-z]_$|!!|\$\$|\S {4}'
      - '^[a-z]{3,}_[a-z]{3,}$'
  when: not (__LIST_POST and __THREADED)  # a group's web page puts the account's name there
  hit: [Daily_Health_Desk, '**Offers**']
  miss: [Ann O'Neill-Smith, "ann_b_smith@example.org"]

FROM_NAME_TITLED:
  points: 0.7
  description: The sender styles itself Mr, Mrs, Barrister or the like
  header:
    from.name: '^(mrs|miss|madam|barr(ister)?|sgt|capt|engr)[. ]|^mr\.'
  hit: [Barrister A. Example, Mrs. B Example]
  miss: Mrinal Example

FROM_NAME_ONLY_ROLES:
  points: 0.5
  description: The sender's name is a department, with no word of whose
  when: header:name_only_roles and not formatting:link_to_sender and not __INTERNAL and not __BOUNCE
  hit: [{from: Account Security Team <a@example.org>}]
  miss: [{from: Example Security Team <a@example.org>}]

FROM_MALFORMED:
  points: 1.5
  description: From is built so that programs disagree on the address
  header: {from: ',[ _]*<|@[^<>]*> *<[^<>]*@|<<|<[^>]*@[^>]*@'}
  when: not __BOUNCE
  hit: ['Example Shop ,_<a@example.org>']
  miss: ['"Lee, Ann" <ann@example.org>']

FROM_MAILBOX_RUN_ON:
  points: 1.0
  description: The sender's mailbox name is a long run of words or a string of digits
  header: {from.address: '^[a-z]{28}|^[a-z]{8}[a-z]*[0-9]{5}[0-9]*[a-z]{4}[a-z]*@'}
  hit: quietrivermorninggardenwindowstone@example.org
  miss: customer.service.department.north@example.org

BRAND_FROM_UNKEPT_SERVER:
  points: 2.0
  description: From a brand's own domain, yet sent by a server without a proper name
  when: >
    header:sender_is_brand and (header:client_unnamed or header:helo_no_domain) and
    (formatting:link_free_hosting or formatting:link_shortener or formatting:link_address or
    formatting:link_cheap_domain or formatting:links_all_elsewhere or ATTACH_WEB_PAGE) and not
    __AUTHENTICATED and not __LIST_POST
  hit:
    - from: service@paypal.com
      url: https://other.example/
      headers: {Received: 'from vps (unknown [11.22.33.44]) by mx.example.net'}
  miss: [{from: service@paypal.com, url: 'https://other.example/'}]

SUBJECT_BORROWS_BRAND:
  points: 0.3
  description: The subject names a brand, and neither the sender nor the links are its own
  when: header:subject_mentions_brand and not formatting:link_to_sender
  hit: [{subject: Your Netflix plan}]
  miss: [{subject: Your Netflix plan, from: info@netflix.com}]

SIGNED_AS_BRAND:
  points: 1.3
  description: The letterhead or copyright line is a brand's, but the sender is not
  when: >
    (body:signed_as_brand or body:opens_as_brand) and not header:sender_is_brand and not __BOUNCE
    and not __INTERNAL
  hit: ['Thank you. © PayPal, Inc.']
  miss:
    - {body: 'Thank you. © PayPal, Inc.', from: service@paypal.com}
    - We take PayPal. © Example Shop
