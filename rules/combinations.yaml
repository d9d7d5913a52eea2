# A lure says what a message wants; a signal of deceit says that it is not who it claims to be. Each
# alone is common in good mail. Together they carry the weight.

# Asks for a password, card number or wallet.
__PHISHING_LURE:
  when: >
    LURE_VERIFY_ACCOUNT or LURE_ACCOUNT_THREAT or LURE_UNUSUAL_ACTIVITY or LURE_MAILBOX
    or LURE_PASSWORD_EXPIRES or LURE_KEEP_PASSWORD or LURE_PAYMENT_FAILED or LURE_STORAGE_FULL
    or LURE_DATA_LOSS or LURE_DEVICE_AT_RISK or LURE_SHARED_DOCUMENT or LURE_PARCEL
    or LURE_SMALL_FEE or LURE_REFUND or LURE_SUMMONS or LURE_POINTS_EXPIRE or LURE_WALLET
    or LURE_FREE_COINS or LURE_TROUBLE_AND_REMEDY

__OFFER:
  when: >
    LURE_PRIZE or LURE_SURVEY or HEALTH_MIRACLE or HEALTH_DISCOVERY or POTENCY or PHARMACY or DATING
    or EASY_CREDIT or EASY_MONEY or REPLICA or PITCH_FACTORY or STOCK_TIP or FALSE_PAPERS or
    AFFILIATE_QUOTES or AFFILIATE_SECRETS or LURE_GIFT_TO_CLAIM or PILLS_FOR_SALE or ADULT_ADVERT or
    PITCH_4 or PITCH_FOR_PAPERS or PITCH_FALSE_REGISTER or FROM_NAME_IS_GOODS or (SALES_TALK_4 and
    (__ODD_ROUTE or not body:long))

__GIVEAWAY:
  when: LURE_PRIZE or LURE_SURVEY or LURE_GIFT_TO_CLAIM

__PAPERWORK_LURE:
  when: >
    LURE_INVOICE or LURE_STAFF_NOTICE or __SCAN_CODE or CALLBACK_RECEIPT or CALLBACK_TO_CANCEL
    or CALLBACK_IN_ATTACHMENT or RECEIPT_ONLY_ATTACHED

# Lies that good mail has no reason to tell.
__IMPERSONATES:
  when: >
    FROM_POSES_AS_BRAND or FROM_MISSPELLS_BRAND or FROM_LOOKALIKE_DOMAIN or FROM_HOMOGRAPH
    or FROM_NAME_OTHER_ADDRESS or FROM_NAME_YOUR_DOMAIN or FROM_LOOKS_LIKE_YOUR_DOMAIN
    or LINK_SHOWS_BRAND or LINK_SHOWS_YOUR_DOMAIN
    or LINK_LOOKALIKE_DOMAIN or LINK_HOST_DISGUISED or LINK_PREFILLS_LOGIN or FALSE_TRUST_BANNER

__DISGUISED:
  when: >
    HEADER_STYLED_LETTERS or HEADER_INVISIBLE_LETTERS or HEADER_LOOKALIKE_LETTERS
    or BODY_INVISIBLE_LETTERS or BODY_LOOKALIKE_LETTERS or WORD_CAPITAL_I_FOR_L or WORD_DISGUISED
    or WORD_SPACED_OUT or WORD_SPLIT_BY_MARKUP or HIDDEN_FILLER or FILLER_IN_MARKUP
    or MIME_FALSE_CONTAINER or SUBJECT_PADDED or LINK_ODD_CASE

# Addresses and sites that cost nothing to abandon.
__THROWAWAY_SENDER:
  when: FROM_CHEAP_DOMAIN or FROM_FREE_TENANT or FROM_RANDOM_DOMAIN or __CARELESS_SENDER

__CARELESS_SENDER:
  when: >
    FROM_NO_ADDRESS or FROM_NAME_IS_ALARM or FROM_NAME_DECORATED or FROM_MAILBOX_RUN_ON
    or SENT_AS_SERVER_ROOT or FROM_NAME_YOUR_MAILBOX
    or (FREEMAIL_FORGED_REPLYTO and not __BULK and not formatting:link_to_sender)

__THROWAWAY_LINK:
  when: >
    LINK_TO_ADDRESS or LINK_SHORTENED or LINK_FREE_HOSTING or LINK_PAGE_IN_BUCKET or
    LINK_CHEAP_DOMAIN or LINK_RANDOM_DOMAIN or LINK_OPEN_REDIRECT or LINK_INTO_HACKED_SITE or
    LINK_BRAND_IN_HOST or LINK_TO_UNNAMED_SERVER or LINK_RANDOM_HOST or LINK_FOREIGN_TO_ALL or
    LINK_AFFILIATE_TRACKER

__FORGED_HEADERS:
  when: >
    INVALID_DATE or DATE_AFTER_ARRIVAL or HEADER_REPEATED or SENDER_FIELD_NO_ADDRESS or
    ORIGIN_IMPOSSIBLE or FORGED_MUA_OUTLOOK or FORGED_OUTLOOK_HTML or FORGED_PROVIDER or HELO_FORGED
    or MAILER_BULK_TOOL or MAILER_RANDOM or TEMPLATE_UNFILLED or TO_SORTED_STRANGERS or
    FROM_MALFORMED or BRAND_FROM_UNKEPT_SERVER or MESSAGE_ID_OF_BULK_TOOL

__RISKY_FILE:
  when: >
    ATTACH_PROGRAM or ATTACH_JAVASCRIPT or ATTACH_DISK_IMAGE or ATTACH_MACRO or ATTACH_WEB_PAGE
    or ATTACH_ODD_ARCHIVE or ATTACH_PAPERWORK_PACKED or ZIP_HOLDS_PROGRAM or ZIP_HOLDS_WRAPPER

__BORROWS_BRAND:
  when: >
    FROM_MENTIONS_BRAND or FROM_CLAIMS_AUTHORITY or FROM_BRAND_IN_HOST or SIGNED_AS_BRAND or
    SUBJECT_BORROWS_BRAND or (__NAMES_A_BRAND and (header:name_unrelated or header:name_only_roles)
    and not formatting:link_to_sender and not body:long)

# One rule for all the topics, so that a newsletter that touches many of them pays only once.
OFFER_TYPICAL_OF_SPAM:
  points: 1.0
  description: Makes an offer of a kind that is mostly unsolicited
  when: __OFFER
  hit: [Swiss replica watches]
  miss: [Get 50 free bookmarks]

PHISH_IMPERSONATION:
  points: 2.5
  description: A lure from a sender or link that poses as another
  when: >
    (__PHISHING_LURE or __PAPERWORK_LURE or __OFFER or (__CLICK_TO_SIGN_IN and not body:long) or
    ADVANCE_FEE_STORY) and __IMPERSONATES
  hit: [{from: Netflix <a@example.org>, body: Update your payment details}]
  miss: [{from: Netflix <info@netflix.com>, body: Update your payment details}]

LURE_IN_DISGUISE:
  points: 2.0
  description: A lure or offer that is written to get past filters
  when: (__PHISHING_LURE or __PAPERWORK_LURE or __OFFER) and __DISGUISED
  hit: [{subject: 𝐍𝐨𝐭𝐢𝐜𝐞, body: Your parcel is on hold}]
  miss: [{subject: Notice, body: Your parcel is on hold}]

PHISH_THROWAWAY:
  points: 2.0
  description: A lure from, or leading to, an address that costs nothing to abandon
  # A young firm on a cheap domain sends such notices too, but they lead to its own site.
  when: >
    __PHISHING_LURE and (__THROWAWAY_LINK or __CARELESS_SENDER or (__THROWAWAY_SENDER and
    (__BORROWS_BRAND or formatting:links_all_elsewhere or formatting:link_none))) and not
    __RETURNED_MAIL
  hit: [{body: Verify your account, url: 'https://other.pages.dev/'}]
  miss: [{body: Verify your account, url: 'https://example.org/'}]

PAPERWORK_THROWAWAY:
  points: 1.5
  description: An invoice or receipt from a doubtful address, or leading to a throwaway page
  when: >
    __PAPERWORK_LURE and __UNKNOWN_SENDER and not PHISH_THROWAWAY
    and (__THROWAWAY_LINK or __CARELESS_SENDER or FROM_DISPOSABLE_DOMAIN or TO_SORTED_STRANGERS)
  hit: [{body: See the attached invoice, url: 'https://other.web.app/'}]
  miss: [{body: See the attached invoice, url: 'https://example.org/'}]

PHISH_AMONG_TRUE_LINKS:
  points: 1.3
  description: A lure with a link to a throwaway page among links to the supposed sender
  when: >
    __PHISHING_LURE and formatting:link_to_sender and not __AUTHENTICATED and
    (formatting:link_free_hosting or formatting:link_cheap_domain) and not FROM_CHEAP_DOMAIN
  hit: [{body: Verify your account, url: ['https://other.web.app/', 'https://example.org/']}]
  miss: [{body: Verify your account, url: ['https://other.example/', 'https://example.org/']}]

PHISH_FROM_BRAND_ADDRESS:
  points: 2.2
  description: A lure under a brand's own address that leads to a throwaway page
  when: >
    header:sender_is_brand and (PHISH_AMONG_TRUE_LINKS or PHISH_THROWAWAY) and not __AUTHENTICATED
    and not __REWRITTEN_BY_LIST and not __LIST_POST
  hit: [{from: a@dhl.com, body: Verify your account, url: 'https://other.web.app/'}]
  miss: [{from: a@dhl.com, body: Verify your account, url: 'https://dhl.com/'}]

PHISH_LEADS_ELSEWHERE:
  points: 1.0
  description: A lure, none of whose links leads to the sender's site
  when: >
    (__PHISHING_LURE or __GIVEAWAY) and __UNKNOWN_SENDER and (formatting:links_all_elsewhere or
    (__LINK_TO_FORM and not formatting:link_to_sender)) and not __ANSWER and not (__LIST and
    body:list_footer and __PERSON)
  hit: [{body: Verify your account, url: 'https://other.example/'}]
  miss: [{body: Verify your account, url: 'https://example.org/'}]

LURE_FROM_NOBODY:
  points: 2.0
  description: A lure or offer whose sender's name fits neither the address nor the links
  when: >
    (__PHISHING_LURE or __OFFER) and (FROM_NAME_ONLY_ROLES or formatting:links_unlike_name)
    and __UNKNOWN_SENDER and not header:sender_free_mail
  hit: [{from: Mail Admin <shop@example.org>, body: Your mailbox is full}]
  miss: [{from: Mail Admin <admin@example.net>, body: Your mailbox is full}]

PHISH_BORROWED_BRAND:
  points: 1.5
  description: A lure or prize in the name of a brand that did not send it
  when: >
    (__PHISHING_LURE or __GIVEAWAY or CALLBACK_RECEIPT) and __BORROWS_BRAND
    and __UNKNOWN_SENDER and not FROM_POSES_AS_BRAND
  hit: [{subject: DHL notice, body: Your parcel is on hold}]
  miss: [{subject: DHL notice, body: Your parcel is on hold, url: 'https://example.org/'}]

PHISH_FROM_FREE_MAILBOX:
  points: 1.8
  description: A company's notice from a free mailbox, or to hidden recipients
  when: >
    __PHISHING_LURE and (header:sender_free_mail or TO_UNDISCLOSED) and (GREETING_NAMELESS or
    GREETING_BY_ADDRESS or PRESSURE or __ROLE_NAME)
  hit: [{from: example@gmail.com, body: 'Dear customer, verify your account'}]
  miss: [{from: example@gmail.com, body: 'Sorry, my card was blocked'}]

PHISH_AS_YOUR_ADMIN:
  points: 2.0
  description: A notice about the reader's mail account that leads to an outside site
  when: >
    (LURE_MAILBOX or LURE_PASSWORD_EXPIRES or LURE_KEEP_PASSWORD or LURE_VERIFY_ACCOUNT
    or LURE_ACCOUNT_THREAT or LURE_SHARED_DOCUMENT or LURE_STAFF_NOTICE
    or (__CLICK_TO_SIGN_IN and FROM_NAME_ONLY_ROLES))
    and formatting:links_all_elsewhere and __UNKNOWN_SENDER
    and (FROM_YOUR_DOMAIN_OUTSIDE or FROM_IS_RECIPIENT or header:subject_has_recipient_domain
    or SUBJECT_HAS_YOUR_ADDRESS or GREETING_BY_ADDRESS or body:opens_with_recipient
    or (formatting:link_has_recipient and not __BULK))
  hit: [{body: Your mailbox is full, url: 'https://other.example/?u=reader@example.net'}]
  miss: [{body: Your mailbox is full, url: 'https://example.org/?u=reader@example.net'}]

PHISH_PILED_ON:
  points: 1.0
  description: Piles up threats and deadlines, and does not lead to the sender's site
  when: >
    at least 3 of (LURE_VERIFY_ACCOUNT, LURE_ACCOUNT_THREAT, LURE_UNUSUAL_ACTIVITY, LURE_MAILBOX,
    LURE_PASSWORD_EXPIRES, LURE_PAYMENT_FAILED, LURE_STORAGE_FULL, LURE_DATA_LOSS,
    LURE_DEVICE_AT_RISK, LURE_PARCEL, LURE_SMALL_FEE, LURE_REFUND, LURE_SUMMONS, LURE_WALLET,
    PRESSURE, GREETING_NAMELESS or GREETING_BY_ADDRESS)
    and formatting:links_all_elsewhere and __UNKNOWN_SENDER
  hit: [{body: 'Dear user, verify your account within 24 hours', url: 'https://other.example/'}]
  miss: [{body: 'Dear user, verify your account within 24 hours', url: 'https://example.org/'}]

LURE_WITH_RISKY_FILE:
  points: 2.4
  description: A lure to open a file that can run or take a password
  when: >
    __RISKY_FILE and not __INTERNAL and (__PHISHING_LURE or __PAPERWORK_LURE or __IMPERSONATES or
    TO_UNDISCLOSED)
  hit: [{body: Please see the attached invoice, attachment: scan.iso}]
  miss: [{body: Please see the attached invoice, attachment: scan.pdf}]

OFFER_THROWAWAY:
  points: 2.2
  description: A typical spam offer from, or leading to, an address that costs nothing to abandon
  when: >
    ((__OFFER and (__THROWAWAY_SENDER or __THROWAWAY_LINK or OWN_SITE_UNENCRYPTED)) or
    (__THROWAWAY_SENDER and (__HEALTH_COMPLAINT or __HEALTH_HYPE or SUBJECT_TEASES))) and not
    __RETURNED_MAIL
  hit: [{from: a@example.cyou, body: Swiss replica watches}]
  miss: [Swiss replica watches]

OFFER_FROM_STRANGER:
  points: 1.3
  description: A typical spam offer from a free mailbox, to hidden recipients or as a false reply
  when: >
    __OFFER and (header:sender_free_mail or TO_UNDISCLOSED or SUBJECT_FALSE_REPLY or (OPT_OUT_EXCUSE
    and not __BULK) or GREETING_BY_ADDRESS or SUBJECT_HAS_YOUR_ADDRESS or SUBJECT_HAS_YOUR_MAILBOX
    or MAILER_OF_LIST_RENTERS or (DATING and (header:name_unrelated or __WRITE_TO_FREE_MAILBOX) and
    body:short)) and not __RETURNED_MAIL
  hit: [{from: example@gmail.com, body: Swiss replica watches}]
  miss: [Swiss replica watches]

LURE_FORGED_HEADERS:
  points: 1.5
  description: A lure or sales talk under forged headers
  when: >
    (__PHISHING_LURE or __OFFER or ADVANCE_FEE_STORY or OPT_OUT_EXCUSE or SALES_CRY or SALES_TALK_3
    or __PAPERWORK_LURE) and __FORGED_HEADERS
  hit: [{body: Order now, headers: {Date: 03-04-2021}}]
  miss: [Order now]

FAVOUR_FROM_IMPOSTOR:
  points: 2.8
  description: Asks for gift cards, a favour or a change of account from a doubtful address
  when: >
    (LURE_GIFT_CARDS or LURE_QUIET_FAVOUR or LURE_NEW_BANK_DETAILS) and (__IMPERSONATES or
    header:reply_to_free_mail or FROM_YOUR_DOMAIN_OUTSIDE or TO_UNDISCLOSED or
    (header:sender_free_mail and header:name_unrelated))
  hit: [{from: Ann Lee <office77@gmail.com>, body: I want to change my direct deposit}]
  miss: [{from: Ann Lee <ann@example.net>, body: I want to change my direct deposit}]

BRAND_WITH_THROWAWAY:
  points: 1.8
  description: Uses a brand's name, with an address, links or tricks that no brand would use
  when: >
    (FROM_POSES_AS_BRAND or FROM_MENTIONS_BRAND or SIGNED_AS_BRAND) and (__THROWAWAY_SENDER or
    __THROWAWAY_LINK or __DISGUISED or OWN_SITE_UNENCRYPTED or __BUTTON_MAILS_FREE_MAILBOX or
    header:sender_free_mail or (FROM_POSES_AS_BRAND and formatting:links_all_elsewhere) or
    (FROM_MENTIONS_BRAND and formatting:links_unlike_name))
  hit: [{from: Lidl <a@example.org>, url: 'https://bit.ly/example'}]
  miss: [{from: Lidl <news@lidl.de>, url: 'https://bit.ly/example'}]

BRAND_THROUGHOUT:
  points: 1.2
  description: Both the sender's name and the letterhead are a brand's, and the address is not
  when: (FROM_POSES_AS_BRAND or FROM_MENTIONS_BRAND) and SIGNED_AS_BRAND
  hit: [{from: Lidl Rewards <a@example.org>, body: Thank you. © Lidl}]
  miss: [{from: Lidl Rewards <news@lidl.de>, body: Thank you. © Lidl}]

BULK_FROM_THROWAWAY:
  points: 1.5
  description: Bulk mail from a cheap or novel domain, without the List-Unsubscribe of honest lists
  when: >
    (FROM_CHEAP_DOMAIN or FROM_RANDOM_DOMAIN or header:sender_novel_suffix) and not __BULK and
    __UNKNOWN_SENDER and ((__OFFERS_OPT_OUT and not __LIST_POST) or IMAGE_ONLY or (IMAGE_MOSTLY and
    header:name_unrelated))
  hit: [{from: a@example.cyou, body: Unsubscribe here}]
  miss:
    - from: a@example.cyou
      body: Unsubscribe here
      headers: {List-Unsubscribe: '<https://example.cyou/leave>'}

BULK_VIA_THROWAWAY_LINK:
  points: 1.5
  description: Bulk mail that leads only to throwaway pages, and never to its sender
  when: >
    __THROWAWAY_LINK and __OFFERS_OPT_OUT and __UNKNOWN_SENDER and not body:long and
    (formatting:links_unlike_name or (formatting:links_all_elsewhere and not __BULK)) and not
    __LIST_POST
  hit: [{body: Unsubscribe, url: 'https://other.web.app/'}]
  miss: [{body: Unsubscribe, url: ['https://other.web.app/', 'https://example.org/']}]

PICTURE_FROM_NOBODY:
  points: 1.7
  description: Little but a picture, and the sender's name, address and links do not match
  when: >
    (IMAGE_ONLY or IMAGE_MOSTLY) and formatting:links_unlike_name and formatting:html_only
    and not header:sender_free_mail and not header:sender_is_brand
  hit:
    - message: |
        From: Big Savings <kj@example.org>
        Content-Type: text/html

        <a href="https://other.example/"><img src="https://other.example/a.png"></a>
  miss: [{html: '<a href="https://example.org/"><img src="https://example.org/a.png"></a>'}]

NOTICE_FROM_NOBODY:
  points: 1.0
  description: A brief web page whose sender's name, address and only link are three different parties
  when: >
    formatting:html_only and formatting:links_unlike_name and formatting:link_one_site and
    __UNKNOWN_SENDER and not body:long and not header:sender_free_mail and not PICTURE_FROM_NOBODY
    and not __ONE_CLICK_LEAVE
  hit:
    - message: |
        From: Big Savings <kj@example.org>
        Content-Type: text/html

        <a href="https://other.example/">Open</a>
  miss: [{html: '<a href="https://example.org/">Open</a>'}]

SELF_SENT_ADVERT:
  points: 1.5
  description: Unsigned mail from the reader's own address, sent from outside to show another's site
  when: >
    FROM_IS_RECIPIENT and FROM_YOUR_DOMAIN_OUTSIDE and not __SIGNED and not header:sender_free_mail
    and formatting:links_all_elsewhere and (formatting:html_only or header:name_unrelated)
  hit:
    - from: Big Savings <reader@example.net>
      url: https://other.example/
      headers: &outside
        Received: from vps.other.example (vps.other.example [11.22.33.44]) by mx.example.net
  miss: [{from: reader@example.net, url: 'https://other.example/', headers: *outside}]

PHISH_BY_QR_CODE:
  points: 3.0
  description: A notice from outside whose only link is a code to scan
  when: >
    __SCAN_CODE and (LURE_STAFF_NOTICE or LURE_SHARED_DOCUMENT or LURE_PASSWORD_EXPIRES
    or LURE_MAILBOX or LURE_ACCOUNT_THREAT or LURE_REFUND)
    and formatting:link_none and __UNKNOWN_SENDER
  hit: [Scan the QR code to see your salary adjustment]
  miss: [Scan the QR code at the door]

SEVERAL_OFFERS:
  points: 1.0
  description: Shows two marks of one kind of spam, or of several kinds
  when: >
    at least 2 of (LURE_PRIZE or LURE_SURVEY, HEALTH_MIRACLE, HEALTH_DISCOVERY, POTENCY or PHARMACY,
    PILLS_FOR_SALE, DATING, ADULT_ADVERT, EASY_CREDIT, EASY_MONEY, REPLICA, STOCK_TIP, FALSE_PAPERS,
    AFFILIATE_QUOTES, AFFILIATE_SECRETS, PITCH_3 or PITCH_FOR_PAPERS, PITCH_FACTORY, OPT_OUT_EXCUSE)
    and not ((__WELL_KEPT or __OWN_NEWSLETTER) and not header:name_unrelated) and not (body:long and
    not __ODD_ROUTE and not OPT_OUT_EXCUSE)
  hit: [Swiss replica watches. This is a one-time mailing.]
  miss: [Swiss replica watches]

BAIT_AS_INVITATION:
  points: 3.2
  description: A prize, a date or a charge sent as an invitation, which calendars add by themselves
  when: >
    formatting:attached_calendar and (DATING or LURE_PRIZE or LURE_FREE_COINS or (__CALLBACK_GOODS
    and __CHARGE))
  hit: [{body: Claim your prize, attachment: invite.ics}]
  miss: [{body: Prize giving at six, attachment: invite.ics}]

BARE_THROWAWAY_LINK:
  points: 0.8
  description: A few words and a link to a throwaway page
  when: >
    __THROWAWAY_LINK and (body:short or body:empty) and formatting:link_one_site and
    __UNKNOWN_SENDER and not (__LIST and body:list_footer) and not __ANSWER
  hit: [{body: Have a look, url: 'https://other.icu/'}]
  miss: [{body: Have a look, url: 'https://other.example/'}]

FREEMAIL_BULK_LAYOUT:
  points: 1.0
  description: From a private mailbox, yet built like an advertisement
  when: >
    header:sender_free_mail and formatting:html_only and formatting:links_all_elsewhere and
    ((__OFFERS_OPT_OUT and not __LIST_POST) or IMAGE_ONLY or IMAGE_MOSTLY)
  hit:
    - message: |
        From: example@gmail.com
        Content-Type: text/html

        <a href="https://other.example/">Unsubscribe</a>
  miss: [{from: example@gmail.com, body: How do I unsubscribe?, url: 'https://other.example/'}]

FORGED_TWICE:
  points: 1.3
  description: Two of its headers are forged or impossible
  when: >
    at least 2 of (INVALID_DATE or DATE_AFTER_ARRIVAL, INVALID_MSGID, HEADER_REPEATED,
    SENDER_FIELD_NO_ADDRESS, ORIGIN_IMPOSSIBLE, FORGED_MUA_OUTLOOK or FORGED_OUTLOOK_HTML,
    FORGED_PROVIDER, HELO_FORGED, FROM_MALFORMED, FROM_YOUR_DOMAIN_OUTSIDE)
  hit: [{headers: {Date: 03-04-2021, Message-ID: abc}}]
  miss: [{headers: {Date: 03-04-2021}}]

DECEIT_OF_TWO_KINDS:
  points: 1.2
  description: Shows two unrelated kinds of deceit
  when: >
    at least 2 of (__IMPERSONATES, __DISGUISED, __THROWAWAY_SENDER, __THROWAWAY_LINK or
    OWN_SITE_UNENCRYPTED, __FORGED_HEADERS, __RISKY_FILE, IMAGE_ONLY)
  hit: [{from: a@example.cyou, subject: 𝐍𝐨𝐭𝐢𝐜𝐞}]
  miss: [{from: a@example.cyou}]

DECEIT_OF_THREE_KINDS:
  points: 1.0
  description: Shows three unrelated kinds of deceit
  when: >
    at least 3 of (__IMPERSONATES, __DISGUISED, __THROWAWAY_SENDER, __THROWAWAY_LINK or
    OWN_SITE_UNENCRYPTED, __FORGED_HEADERS, __RISKY_FILE, IMAGE_ONLY)
  hit: [{from: a@example.cyou, subject: 𝐍𝐨𝐭𝐢𝐜𝐞, url: 'https://bit.ly/example'}]
  miss: [{from: a@example.cyou, subject: 𝐍𝐨𝐭𝐢𝐜𝐞}]
