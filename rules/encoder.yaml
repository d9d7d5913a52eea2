# Who sent a message decides how much the optional encoder's reading of it counts. These parts earn
# no points: the tests ENCODER_SPAM and ENCODER_LEARNED_SPAM rest on them.

# The encoder never adds points for a brand's own domain, a bounce, the site's own mail, mail whose
# links lead to its sender, or a person's answer.
__ENCODER_COUNTS:
  when: >
    __UNKNOWN_SENDER and not __WELL_KEPT and not formatting:link_to_sender and not (__THREADED and
    __QUOTES and not __ENCODER_DECEIT)

# What the built-in model finds plainly honest is not compared with the same examples again.
__ENCODER_UNSURE:
  when: __ENCODER_COUNTS and not text:honest

# A text that could be an honest notice needs one of these to get its full points.
__ENCODER_DECEIT:
  when: >
    __DISGUISED or __THROWAWAY_SENDER or __FORGED_HEADERS or __RISKY_FILE or __BLATANT or
    __DOUBTFUL_SENDER
