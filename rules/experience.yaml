# These parts earn no points. They say how far a trained filter believes each of its models.

# Something ties the message to its sender, and nothing shows deceit. The site's models are held
# back on such mail (UNFAMILIAR_HAM) until they have seen its like.
__MAY_BE_A_FIRMS:
  when: >
    (__SIGNED or __AUTHENTICATED or ((formatting:link_to_sender or header:sender_is_brand) and not
    formatting:own_site_unencrypted)) and not (__BLATANT or __DOUBTFUL_SENDER or __DISGUISED or
    __THROWAWAY_SENDER or __FORGED_HEADERS or __RISKY_FILE)

# A bounce or an answer may hold anybody's words, so only other mail gets TEXT_LEANS_SPAM.
__STRANGERS_TEXT:
  when: __UNKNOWN_SENDER and not (__THREADED and __QUOTES)
