# The presets of dns.lists. A rule hits only when its list is named there.
#
# The points are estimated, not measured, as a listing cannot be replayed on old mail. Lists make
# mistakes, so no one listing flags a message.

RCVD_IN_SBL:
  points: 3
  description: The client is a known source of spam (Spamhaus SBL)
  feature: dnslist:spamhaus-zen:sbl
  hit: dnslist:spamhaus-zen:sbl
  miss: dnslist:spamhaus-zen:css

RCVD_IN_SBL_CSS:
  points: 3
  description: The client sends mail of low reputation (Spamhaus CSS)
  feature: dnslist:spamhaus-zen:css
  hit: dnslist:spamhaus-zen:css
  miss: dnslist:spamhaus-zen:sbl

RCVD_IN_SBL_DROP:
  points: 1.5
  description: The client's network is hijacked or run by criminals (Spamhaus DROP)
  feature: dnslist:spamhaus-zen:drop
  hit: dnslist:spamhaus-zen:drop
  miss: dnslist:spamhaus-zen:sbl

RCVD_IN_XBL:
  points: 3
  description: The client is a compromised machine (Spamhaus XBL)
  feature: dnslist:spamhaus-zen:xbl
  hit: dnslist:spamhaus-zen:xbl
  miss: dnslist:spamhaus-zen:sbl

RCVD_IN_PBL:
  points: 2
  description: The client's address is not meant to send mail directly (Spamhaus PBL)
  feature: dnslist:spamhaus-zen:pbl
  hit: dnslist:spamhaus-zen:pbl
  miss: dnslist:spamhaus-zen:sbl

RCVD_IN_BL_SPAMCOP_NET:
  points: 1.2
  description: The client has been reported for spam (SpamCop)
  feature: dnslist:spamcop:listed
  hit: dnslist:spamcop:listed
  miss: dnslist:dnswl:none

RCVD_IN_BRBL_LASTEXT:
  points: 1.3
  description: The client has a poor reputation (Barracuda)
  feature: dnslist:barracuda:listed
  hit: dnslist:barracuda:listed
  miss: dnslist:dnswl:none

RCVD_IN_PSBL:
  points: 1.5
  description: The client has sent mail to spam traps (PSBL)
  feature: dnslist:psbl:listed
  hit: dnslist:psbl:listed
  miss: dnslist:dnswl:none

RCVD_IN_MSPIKE_BL:
  points: 1.3
  description: The client has a poor reputation (Mailspike)
  feature: dnslist:mailspike:listed
  hit: dnslist:mailspike:listed
  miss: dnslist:dnswl:none

RCVD_IN_DNSWL_NONE:
  points: -0.001
  description: The client is a known mail server, with no trust (dnswl.org)
  feature: dnslist:dnswl:none
  hit: dnslist:dnswl:none
  miss: dnslist:dnswl:low

RCVD_IN_DNSWL_LOW:
  points: -0.5
  description: The client is a known mail server, with low trust (dnswl.org)
  feature: dnslist:dnswl:low
  hit: dnslist:dnswl:low
  miss: dnslist:dnswl:none

RCVD_IN_DNSWL_MED:
  points: -1.5
  description: The client is a known mail server, with medium trust (dnswl.org)
  feature: dnslist:dnswl:medium
  hit: dnslist:dnswl:medium
  miss: dnslist:dnswl:none

RCVD_IN_DNSWL_HI:
  points: -3
  description: The client is a known mail server, with high trust (dnswl.org)
  feature: dnslist:dnswl:high
  hit: dnslist:dnswl:high
  miss: dnslist:dnswl:none

URIBL_DBL_SPAM:
  points: 3
  description: Links to a domain of low reputation (Spamhaus DBL)
  feature: dnslist:spamhaus-dbl:spam
  hit: dnslist:spamhaus-dbl:spam
  miss: dnslist:spamhaus-dbl:phish

URIBL_DBL_PHISH:
  points: 3.5
  description: Links to a phishing domain (Spamhaus DBL)
  feature: dnslist:spamhaus-dbl:phish
  hit: dnslist:spamhaus-dbl:phish
  miss: dnslist:spamhaus-dbl:spam

URIBL_DBL_MALWARE:
  points: 3.5
  description: Links to a malware domain (Spamhaus DBL)
  feature: dnslist:spamhaus-dbl:malware
  hit: dnslist:spamhaus-dbl:malware
  miss: dnslist:spamhaus-dbl:spam

URIBL_DBL_BOTNETCC:
  points: 3.5
  description: Links to a domain that controls a botnet (Spamhaus DBL)
  feature: dnslist:spamhaus-dbl:botnet
  hit: dnslist:spamhaus-dbl:botnet
  miss: dnslist:spamhaus-dbl:spam

URIBL_DBL_ABUSE_SPAM:
  points: 1.5
  description: Links to a legitimate domain that is being abused (Spamhaus DBL)
  feature: dnslist:spamhaus-dbl:abused
  hit: dnslist:spamhaus-dbl:abused
  miss: dnslist:spamhaus-dbl:spam

URIBL_DBL_ABUSE_REDIR:
  points: 0.3
  description: Links to a redirector that is being abused (Spamhaus DBL)
  feature: dnslist:spamhaus-dbl:redirector
  hit: dnslist:spamhaus-dbl:redirector
  miss: dnslist:spamhaus-dbl:spam

URIBL_PH_SURBL:
  points: 2.5
  description: Links to a phishing site (SURBL)
  feature: dnslist:surbl:phish
  hit: dnslist:surbl:phish
  miss: dnslist:surbl:malware

URIBL_MW_SURBL:
  points: 2.5
  description: Links to a malware site (SURBL)
  feature: dnslist:surbl:malware
  hit: dnslist:surbl:malware
  miss: dnslist:surbl:phish

URIBL_ABUSE_SURBL:
  points: 2
  description: Links to a site that spam advertises (SURBL)
  feature: dnslist:surbl:abuse
  hit: dnslist:surbl:abuse
  miss: dnslist:surbl:phish

URIBL_CR_SURBL:
  points: 1.2
  description: Links to a site that has been broken into (SURBL)
  feature: dnslist:surbl:cracked
  hit: dnslist:surbl:cracked
  miss: dnslist:surbl:phish

URIBL_BLACK:
  points: 2
  description: Links to a spammer's domain (URIBL)
  feature: dnslist:uribl:black
  hit: dnslist:uribl:black
  miss: dnslist:uribl:grey

URIBL_GREY:
  points: 0.4
  description: Links to a domain seen in both spam and wanted mail (URIBL)
  feature: dnslist:uribl:grey
  hit: dnslist:uribl:grey
  miss: dnslist:uribl:black

URIBL_RED:
  points: 0.3
  description: Links to a new or watched domain (URIBL)
  feature: dnslist:uribl:red
  hit: dnslist:uribl:red
  miss: dnslist:uribl:black
