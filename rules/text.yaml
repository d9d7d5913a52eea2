# What the built-in model makes of the text. Each step adds to those before it, and only all three
# together reach the threshold.

# A shop and its imitator write the same words, so who sent it decides whether they count. They never
# do for a brand's own domain, a bounce, the site's own mail, or mail that is built as a firm builds
# it. A text that could be an honest notice needs a sign of deceit as well.
__TEXT_COUNTS:
  when: >
    __UNKNOWN_SENDER and not __WELL_KEPT and (not __TEXT_EXCUSED or (text:spam_certain and
    text:unsolicited)) and (__TEXT_DECEIT or (text:unsolicited and (text:spam_plain or not
    __PHISHING_LURE)))

__TEXT_DECEIT:
  when: >
    __DISGUISED or __THROWAWAY_SENDER or __FORGED_HEADERS or __RISKY_FILE or __BLATANT or
    __DOUBTFUL_SENDER

# Mail that links to its sender's own site, and an answer in a thread, get the benefit of the doubt.
__TEXT_EXCUSED:
  when: formatting:link_to_sender or (__THREADED and __QUOTES and not __TEXT_DECEIT)

TEXT_SPAM_LIKELY:
  points: 1.5
  description: The text is much like spam
  when: text:spam_likely and __TEXT_COUNTS
  hit: &lure
    - subject: My last wish
      body: >
        Dear beloved, I am a dying widow and my late husband left 9 million dollars with a bank.
        Kindly reply with your full name so that my lawyer can transfer the fund to you.
  miss: &honest
    - subject: Minutes of Monday's meeting
      body: We agreed to move the release to March. I will update the wiki page this afternoon.

TEXT_SPAM:
  points: 2.3
  description: The text reads as spam
  when: text:spam and __TEXT_COUNTS
  hit: *lure
  miss: *honest

TEXT_SPAM_PLAIN:
  points: 1.5
  description: The text plainly reads as spam
  when: >
    (text:spam_plain or (text:spam_clear and (formatting:links_all_elsewhere or __TEXT_DECEIT)))
    and __TEXT_COUNTS
  hit: *lure
  miss: *honest

# The site's models may add only so much to such mail, until they have learned ham of its kind.
# Anyone can paste in an honest text or add an unsubscribe header, so neither is enough by itself.
__LOOKS_HONEST:
  when: >
    ((text:honest and (__SIGNED or __AUTHENTICATED or formatting:link_to_sender or
    header:sender_is_brand)) or (not text:spam and (__WELL_KEPT or (header:sender_is_brand and not
    __UNKNOWN_SENDER)))) and not __TEXT_DECEIT
