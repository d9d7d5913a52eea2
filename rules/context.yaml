# Kinds of good mail that look odd. All but the first can be forged, so they earn no points: they
# only excuse what is normal for that kind.

__AUTHENTICATED:
  feature: [sender:authenticated, sender:submitted]

__LIST_ADDRESS:
  header: {list-post: '^.', mailing-list: '^.', x-beenthere: '^.', x-mailman-version: '^.'}

__LIST_MARK:
  header:
    precedence: 'list|bulk'
    list-help: '^.'
    list-archive: '^.'
    sender: '-(bounces|admin|owner|request)[@+]|\bowner-'

__LIST:
  when: __LIST_ADDRESS and __LIST_MARK

__REMOTE_PICTURE:
  raw: '<img [^>]*src=.?http'

# Excused what a list does to a post: the footer, the delay, and the list's own server and signature.
__LIST_POST:
  when: >
    __LIST and not formatting:html_only and not __REMOTE_PICTURE and not __BLATANT and not
    __DOUBTFUL_SENDER and not (__DOUBTFUL_LINK and (header:name_unrelated or
    header:sender_cheap_domain))

# A list puts its own address in From, and the author's name or address beside its own name.
__REWRITTEN_BY_LIST:
  header: {from.name: '\b(via|on behalf of|through)\b|\[.+\]$'}
  when: __LIST

# A newsletter. A discussion list puts these fields on whatever a stranger posts to it.
__BULK:
  header:
    list-unsubscribe: '^.'
    list-id: '^.'
  when: not __LIST or formatting:link_to_sender

__THREADED:
  header:
    in-reply-to: '@'
    references: '@'

__QUOTES:
  raw:
    - '^> ?\w'
    - '<blockquote|gmail_quote|divRplyFwdMsg'
  body: '(original|forwarded) message|\bfrom: .{1,120} (sent|date): '

__PASSED_ON:
  header:
    subject: '^(\[[^\]]*\] )?(fwd?|wg|tr|rv|enc|vs|vb|vl|pd|i|doorst|转发|轉寄|転送|전달) ?[:：]'

# Deceit in the sender's own name or address, which neither a quotation nor a list explains.
__BLATANT:
  feature:
    - header:name_poses_as_brand
    - header:name_misspells_brand
    - header:name_invisible_characters
    - header:name_look_alike_letters
    - header:sender_homograph
    - header:sender_imitates_brand
    - formatting:false_container

__DOUBTFUL_SENDER:
  feature: [header:sender_disposable_domain, header:sender_random_domain]

__DOUBTFUL_LINK:
  feature:
    - formatting:link_address
    - formatting:link_cheap_domain
    - formatting:link_free_hosting
    - formatting:link_imitates_brand
    - formatting:link_shortener
    - formatting:link_shows_brand

# A sender whose quotations may be believed. If this hits, the rules run again on the sender's own
# part of the message, and __QUOTING is decided there.
__MAY_QUOTE:
  when: >
    not (__BLATANT or __DOUBTFUL_SENDER or FROM_NAME_IS_ALARM or FROM_NO_ADDRESS or TO_UNDISCLOSED
    or FROM_LOOKS_LIKE_YOUR_DOMAIN or (__BOUNCE and not __FEEDBACK_REPORT) or (__FORGED_HEADERS and
    not FORGED_PROVIDER) or (__ODD_SENDER and __ODD_ROUTE) or (header:name_unrelated and
    (FROM_CHEAP_DOMAIN or FROM_FREE_TENANT or FROM_MENTIONS_BRAND or FROM_NAME_TITLED or
    FROM_NAME_YOUR_DOMAIN or FREEMAIL_POSES_AS_OFFICE or FREEMAIL_REPLYTO or __ODD_ROUTE)))

# People quote spam to ask about it, and programs report it. If this hits, only the sender's own part
# counts. A quotation needs a remark beside it. In a reply or forward a word will do, and only a
# person who passes mail on may omit that.
__QUOTING:
  when: >
    (quote:attached and __REPORTS_ATTACHED) or (__REMARKS and (not quote:attached or __INTERNAL or
    __REPORT_TYPE or __LIST or (quote:delivered and __THREADED)))

__REMARKS:
  when: >
    (__INTERNAL and (quote:report or (quote:lines and not header:from_internet))) or (quote:remark
    and (quote:lines or not (__THROWAWAY_LINK or formatting:html_only))) or (quote:lines and
    ((quote:word and (__THREADED or __PASSED_ON) and not __ODD_ROUTE and not __RISKY_FILE) or
    (__PASSED_ON and __PERSON)))

# Spam uses these words too: "this is not spam", "scam victims", "checked for malware".
__NAMES_ABUSE:
  body:
    - '\b(spam(mer|s)?|phish\w*|scam(mer|s)?|junk|suspicious|dodgy|fishy|bogus|fake|hoax|malicious|malware|abuse|false positive)\b'
    - 'betrug|verdächtig|\becht\b|arnaque|hameçonnage|frauduleu|estafa|sospech|truffa|sospett|\bgolpe|suspeit|oplichting|verdacht|podejrzan|спам|фишинг|мошенн|垃圾邮件|钓鱼|迷惑メール|フィッシング|本物|스팸'

__ASKS_ABOUT_MAIL:
  body:
    - '\b(spam|phish\w*|scam|junk|suspicious|dodgy|fishy|bogus|fake|hoax|malicious|malware|legit\w*|genuine|real|safe|fraud\w*|trust)\b[^.!]{0,60}\?'
    - '\b(this|it|that)( is|.s| looks| seems| must be)( like)?( an?| another)? (spam|phish\w*|scam|junk|suspicious|dodgy|fishy|bogus|fake|hoax)\b|\b(looks|smells) (like (an? )?(spam|phish\w*|scam)|suspicious|dodgy|fishy)\b'
    - '\b(i|we)( have|.ve)?( just| also)? (got|received|keep getting|been getting) (this|these|the (attached|following|below))|\b(if|whether) (it|this).{1,4}(real|legit|genuine|safe)|\b(sent (us|me)|should i (open|click|pay|reply))\b'
    - '(betrug|verdächtig|\becht\b|arnaque|hameçonnage|frauduleu|estafa|sospech|truffa|sospett|\bgolpe|suspeit|oplichting|verdacht|podejrzan|спам|фишинг|мошенн|垃圾邮件|钓鱼|迷惑メール|フィッシング|本物|스팸)[^.!]{0,40}(\?|？|吗|ですか)|真的吗'

__TO_ABUSE_DESK:
  header: {to.address: '^([^@]*[-_.+])?(spam|junk|phish(ing)?|abuse|postmaster|security)([-_.+][^@]*)?@'}

# "See the attachment" is what a spammer's cover note says too, and "Fwd:" costs nothing. What is
# attached is left out only if the note asks about it, if someone known here passes it on, or if
# the sender had received it. This is decided on the sender's own part.
__REPORTS_ATTACHED:
  when: >
    __MAY_QUOTE and not __PHISHING_LURE and (
    ((__INTERNAL or sender:correspondent or __TO_ABUSE_DESK) and (__PASSED_ON or __NAMES_ABUSE or
    __ASKS_ABOUT_MAIL)) or (__TO_ABUSE_DESK and (__INTERNAL or quote:delivered)) or
    (__ASKS_ABOUT_MAIL and (__PERSON or __PASSED_ON or __THREADED or quote:delivered)) or
    (__NAMES_ABUSE and (quote:received or (__THREADED and quote:delivered))) or
    (__PASSED_ON and quote:received and (__PERSON or quote:remark)))

# The sender's own words in a reply. They are often few, and may point anywhere.
__ANSWER:
  when: __THREADED and quote:lines and quote:remark and __PERSON

__PERSON:
  when: >
    (header:sender_free_mail or not (header:name_unrelated or __ROLE_ADDRESS or __ROLE_NAME))
    and not __ODD_SENDER and not __ODD_ROUTE and not __BULK and not header:reply_to_other_domain

# An answer that asks for nothing, which may well carry a script or an archive.
__CONVERSATION:
  when: >
    __THREADED and __REPLY_SUBJECT and __QUOTES and formatting:link_none and not __BLATANT and not
    __PHISHING_LURE and not __PAPERWORK_LURE

__REPORT_TYPE:
  header:
    content-type: 'report-type="?(delivery-status|feedback-report|disposition-notification)'

__FEEDBACK_REPORT:
  header: {content-type: 'report-type="?feedback-report'}

__FROM_MAIL_SYSTEM:
  header: {from: '(^|[< "])(mailer-daemon|post_?master)(@|>|$| )|^(mail delivery [a-z]+ )?<>$'}

__BOUNCE_SUBJECT:
  header:
    subject: 'deliver|returned|failure|rejected|unzustellbar|non remis'
    x-failed-recipients: '^.'

# A report has to show what it is in two ways. It is excused its odd sender and headers, and its talk
# of mailboxes. Lures in what it returns still count: the reader may not have sent it.
__BOUNCE:
  when: >
    (__REPORT_TYPE or __FROM_MAIL_SYSTEM) and (not formatting:html_only or __DELIVERY_REPORT) and
    ((__REPORT_TYPE and __FROM_MAIL_SYSTEM) or __TELLS_OF_FAILURE or ((__BOUNCE_SUBJECT or
    __REPORT_TYPE) and not __DOUBTFUL_LINK)) and not formatting:link_fragment_has_recipient and not
    header:sender_disposable_domain and not (ADVANCE_FEE_STORY and not __FEEDBACK_REPORT)

__TELLS_OF_FAILURE:
  body: '\b(55[0-4]|45[0-2])[ -]#?[45]\.\d|\b(reporting-mta|final-recipient|feedback-type|message-id|received): |\b(user unknown|unknown user|permanent (error|failure))'

# What it returns may be the reader's own mail, so the commonest combinations spare it.
__RETURNED_MAIL:
  when: __BOUNCE and __TELLS_OF_FAILURE

__DELIVERY_REPORT:
  header: {content-type: 'report-type="?delivery-status'}
  when: not formatting:links_all_elsewhere

# The site's own programs use the names of their makers and of departments.
__INTERNAL:
  when: >
    (header:sender_in_recipient_domain and not __LIST and (__AUTHENTICATED or not
    header:own_domain_from_outside)) or (__LOCAL_SENDER and not header:from_internet)

__LOCAL_SENDER:
  header:
    from: '(^|<)[\w.+-]+@[a-z][a-z0-9-]*(>| \(|$)|^(root|cron|www-data|nobody)\b'

__FIRST_HAND:
  when: not __CONVERSATION and not __BOUNCE

__OWN_NEWSLETTER:
  when: formatting:link_to_sender and __BULK and not __BLATANT and not __DOUBTFUL_SENDER

__SIGNED:
  header: {dkim-signature: '^.'}

__ONE_CLICK_LEAVE:
  header: {list-unsubscribe-post: '^.'}

# Built as a firm or its mail service builds it: signed, and leading to the firm's own site or to
# known click counters. Such mail may talk like an advertisement.
__WELL_KEPT:
  when: >
    (__SIGNED or __AUTHENTICATED) and (formatting:link_to_sender or (__BULK and not
    formatting:link_none and not (formatting:links_all_elsewhere and (header:name_unrelated or
    __DOUBTFUL_LINK)))) and not formatting:own_site_unencrypted and not header:sender_free_mail and
    not __BLATANT and not __DOUBTFUL_SENDER and not (header:sender_cheap_domain and
    header:name_unrelated)

# A stranger's mail, and not from a well-known firm's own domain.
__UNKNOWN_SENDER:
  when: >
    not __BOUNCE and not __INTERNAL and (not header:sender_is_brand or
    (formatting:links_all_elsewhere and not __SIGNED and not __AUTHENTICATED))

__REPLY_SUBJECT:
  header:
    subject: '^(\[[^\]]*\] ?)*(re|aw|sv|antw|odp|r|res|rif|ynt|vá|回复|答复|отв) ?[:：]'
