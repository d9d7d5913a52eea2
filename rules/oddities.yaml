# Spam that no rule knows is still odd in many ways at once. Each part below is one family of weak
# signals, which good mail shows now and then. Only families are counted, so that one cause, such as
# a badly set up server, counts once.

__ODD_SENDER:
  when: >
    (__THROWAWAY_SENDER and not header:sender_missing) or FROM_RANDOM_PARTS or FROM_NUMBERED_MAILBOX
    or FROM_NAME_ONLY_ROLES or FROM_NAME_TITLED or FREEMAIL_POSES_AS_OFFICE or FREEMAIL_REPLYTO or
    FROM_NAME_IS_GOODS or FROM_POSES_AS_BRAND or FROM_MENTIONS_BRAND or FROM_CLAIMS_AUTHORITY or
    FROM_BRAND_IN_HOST or FROM_NAME_YOUR_DOMAIN or FROM_NAME_OTHER_ADDRESS or FROM_FOREIGN_TO_TEXT
    or __MAILBOX_BY_THE_DOZEN or (header:sender_novel_suffix and header:name_unrelated)

__ODD_ROUTE:
  when: >
    __FORGED_HEADERS or HELO_NO_DOMAIN or MISSING_MID or INVALID_MSGID or MISSING_DATE or
    FROM_YOUR_DOMAIN_OUTSIDE or DATE_LONG_BEFORE_ARRIVAL or SENT_AS_SERVER_ROOT or
    DOMAINKEYS_LEFTOVER

__ODD_ADDRESSING:
  when: >
    TO_UNDISCLOSED or FROM_IS_RECIPIENT or TO_SORTED_STRANGERS or SUBJECT_HAS_YOUR_ADDRESS
    or SUBJECT_HAS_YOUR_MAILBOX or GREETING_BY_ADDRESS or GREETING_NAMELESS or SUBJECT_FALSE_REPLY
    or OPT_OUT_EXCUSE or REMOVAL_BY_REQUEST

__ODD_LINKS:
  when: >
    __THROWAWAY_LINK or OWN_SITE_UNENCRYPTED or LINK_HOST_DISGUISED or LINK_SHOWS_OTHER_SITE or
    __LINK_ODD_PORT or __BUTTON_MAILS_FREE_MAILBOX or IMAGE_BORROWED or LINK_TO_PROGRAM or
    __RISKY_FILE or LINK_TAKES_YOUR_ADDRESS or (formatting:html_only and
    formatting:links_all_elsewhere and not __BULK)

__ODD_BUILD:
  when: >
    __DISGUISED or IMAGE_ONLY or RANDOM_TAG or MIME_BROKEN or MIME_AMBIGUOUS or MIME_BASE64_TEXT
    or defect:eight_bit_header or WORD_MISSPELT_OFFICIALESE or formatting:lone_alternative
    or (IMAGE_MOSTLY and formatting:html_only)

__ODD_TONE:
  when: >
    SUBJ_ALL_CAPS or SUBJECT_EXCITED or BODY_CAPITALS or PRIORITY_HIGH or TEXT_FLASHES
    or SUBJECT_TEASES or SUBJECT_ADVERT_LABEL or __LOUD_TYPE

__WANTS_SOMETHING:
  when: >
    __PHISHING_LURE or __PAPERWORK_LURE or __OFFER or ADVANCE_FEE_STORY or ADVANCE_FEE_2 or
    SALES_TALK_3 or PITCH_3 or __SUBJECT_SELLS or LURE_QUIET_FAVOUR or LURE_GIFT_CARDS or
    REPLY_BAIT_IN_A_LINE or LURE_NEW_BANK_DETAILS or (__CLICK_TO_SIGN_IN and not body:long) or
    (__SOMETHING_OF_YOURS and __REMEDY and body:short)

# Clubs and families write with hidden recipients, shorteners and exclamation marks too.
__HARMLESS_PERSON:
  when: >
    header:sender_free_mail and not header:name_unrelated and not __ODD_SENDER and not __ODD_ROUTE
    and not __OFFER and not __PHISHING_LURE and not ADVANCE_FEE_STORY

# A small firm's notice is often brief, nameless, and leads to a portal that it rents.
__HARMLESS_FIRM:
  when: >
    __SIGNED and not header:name_unrelated and not header:sender_free_mail and not __ODD_SENDER
    and not __FORGED_HEADERS and not __THROWAWAY_LINK and not __DISGUISED and not __OFFER
    and not __RISKY_FILE

ODD_IN_3_WAYS:
  points: 1.5
  description: Is odd in three unrelated ways, and clumsiness does not explain them all
  when: >
    (__ODD_LINKS or __FORGED_HEADERS or __THROWAWAY_SENDER or __DISGUISED or __OFFER or SALES_TALK_3
    or PITCH_3 or ADVANCE_FEE_STORY or REMOVAL_BY_REQUEST or REPLY_BAIT_IN_A_LINE) and at least 3 of
    (__ODD_SENDER, __ODD_ROUTE, __ODD_ADDRESSING, __ODD_LINKS, __ODD_BUILD, __ODD_TONE,
    __WANTS_SOMETHING) and not __INTERNAL and not __WELL_KEPT and not __HARMLESS_PERSON and not
    __HARMLESS_FIRM and not __RETURNED_MAIL
  hit: [{subject: 'Swiss replica watches!!!', to: 'undisclosed-recipients:;'}]
  miss: [{subject: 'Party!!!', to: 'undisclosed-recipients:;'}]

ODD_IN_4_WAYS:
  points: 1.5
  description: Is odd in four unrelated ways
  when: >
    ODD_IN_3_WAYS and at least 4 of (__ODD_SENDER, __ODD_ROUTE, __ODD_ADDRESSING, __ODD_LINKS,
    __ODD_BUILD, __ODD_TONE, __WANTS_SOMETHING)
  hit: [{subject: 'Swiss replica watches!!!', to: 'undisclosed-recipients:;', headers: {Date: ''}}]
  miss: [{subject: 'Swiss replica watches!!!', to: 'undisclosed-recipients:;'}]
