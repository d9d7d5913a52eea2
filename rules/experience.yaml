# How far a trained filter believes each of its models.

# Unless such mail has __TEXT_DECEIT, the site's models are held back on it (UNFAMILIAR_HAM) until
# they have seen its like.
__TIED_TO_SENDER:
  when: >
    __SIGNED or __AUTHENTICATED or ((formatting:link_to_sender or header:sender_is_brand) and not
    formatting:own_site_unencrypted)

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
