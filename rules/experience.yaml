# How far a trained filter believes each of its models.

# Something ties the message to its sender, and nothing shows deceit. The site's models are held
# back on such mail (UNFAMILIAR_HAM) until they have seen its like.
__MAY_BE_A_FIRMS:
  when: >
    (__SIGNED or __AUTHENTICATED or ((formatting:link_to_sender or header:sender_is_brand) and not
    formatting:own_site_unencrypted)) and not __TEXT_DECEIT

# They are held back on this mail too, if its text reads as honest. A picture that leads elsewhere
# may hold the real message, which nothing here reads.
__BRIEF_NOTE:
  when: >
    body:short and not __TEXT_DECEIT and not (formatting:links_all_elsewhere and
    (formatting:image_only or formatting:image_mostly))

# These two give a share of their points, which grows with the built-in model's score and with the
# site's training. A bounce or an answer may hold anybody's words, so they do not lean to spam.
TEXT_LEANS_SPAM:
  points: 2.6
  fixed: true
  description: The text may well be spam
  when: __UNKNOWN_SENDER and not text:honest and not (__THREADED and __QUOTES)
  hit: &lure
    - body: I am a dying widow, and my late husband left 9 million dollars that I will send you.
  miss: &honest
    - body: This patch frees the buffer on the error path of the driver, which fixes the leak.

# The credit is small, as anyone can paste in an honest text.
TEXT_LEANS_HAM:
  points: -0.45
  fixed: true
  description: The text reads as honest mail
  when: text:score and not text:spam_likely
  hit: *honest
  miss: *lure
