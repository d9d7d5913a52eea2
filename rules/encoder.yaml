# Who sent a message decides how much the optional encoder's reading of it counts. These parts earn
# no points: the tests ENCODER_SPAM and ENCODER_LEARNED_SPAM rest on them.

# The encoder never adds points for a brand's own domain, a bounce, the site's own mail, mail whose
# links lead to its sender, or a person's answer.
__ENCODER_COUNTS:
  when: __UNKNOWN_SENDER and not __WELL_KEPT and not __TEXT_EXCUSED

# What the built-in model finds plainly honest is not compared with the same examples again.
__ENCODER_UNSURE:
  when: __ENCODER_COUNTS and not text:honest
