# How unsolicited advertising talks, whatever it sells. Each part is one habit. Honest shops have a
# few of them, so they are counted, and mail that is built as a shop builds it is let off.

OPT_OUT_EXCUSE:
  points: 1.0
  description: Excuses itself as lawful or one-off, or says to reply to be removed
  body:
    - '\bthis is a one.time (mailing|e-?mail|message)|\b(cannot|can ?not|can.{1,3}t) be considered spam|\b(bill|section) s?\.? ?(1618|301)\b|\b(is not|never send|do not send) unsolicited|\bone of our (marketing|affiliate) partners|\bthis (e-?mail |message )?is an advertisement|\bone of our partner (web)?sites|\b(unsubscribe|click here),? or write to'
    - '\b(reply|respond|e-?mail)\b.{0,40}\b(remove|no thanks|not interested|opt.?out|leave out)\W{0,3} in the subject|\breply (with |back with )?["“]?(remove|no thanks|not interested|no)["”]|\bto be removed from (our|this|future|further|any) (\w+ )?(list|mailings?|database|offers)'
    - '\bthis (is an advertisement|advertisement (was|is) (sent|brought))|\bsigned up (through|with|at) a partner|\bword\W{1,3}remove\b'
  when: not body:list_footer and not __RETURNED_MAIL
  hit: [Reply with REMOVE in the subject, This is a one-time mailing]
  miss: You can unsubscribe at any time

SALES_CRY:
  points: 0.3
  description: Cries "act now", "risk free" or the like
  body: '\b(act now|order (now|today)|call now|click here now|limited time( offer)?|while (supplies|stocks) last|money.back guarantee|no obligation|absolutely free|100% (free|guaranteed|satisf\w+)|risk.free|once in a lifetime|don.{1,3}t delay)\b'
  hit: Act now!
  miss: The second act starts now

__OFFERS_OPT_OUT:
  body: '\b(unsubscribe|opt.?out|abmelden|désinscri|désabonn|darse de baja|disiscri|descadastr|afmelden|uitschrijven)'
  when: not body:list_footer

__TALKS_OF_REMOVAL:
  body:
    - '\b(to be (removed|taken off|excluded|deleted) from|be removed,? (please|click|simply|reply|send|go)|to be removed ?[:)]|(here|wish|like|want) to be removed|remove (yourself|me from|your (name|e-?mail|address))|for (easy )?removal|removal (instructions|request|link)|remove\W{1,3}(in|on|as) the subject|subject\W{1,3}remove|(future|further) (mailings|offers|promotions|solicitations))'
    - '\b(asunto|assunto|oggetto|objet|betreff)\W{1,3}(baja|remover|borrar|excluir|cancellami|stop|austragen)|不想再收到|如有打扰|如有打擾'
  url: '^mailto:.*subject=(please.{0,3})?remove|/remove(me)?(\.(html?|php|asp|cgi)|/?$)'
  when: not body:list_footer

__SAYS_IT_IS_WANTED:
  body: '\b(opt.?in (list|subscriber|e-?mail|mailing|member|network)|opted.in|(not|never) (sent )?unsolicited|(is not|isn.t) spam|(received|reached you) (this (e-?mail|message|offer) )?(by mistake|in error),? (please )?(click|or|and wish)|apologi[sz]e for (any|the|this) (intrusion|e-?mail)|(marketing|affiliate|advertising) partners?|partner (web)?sites?|anti-?spam (law|polic)|in (full )?compliance with (the )?(current|federal|proposed|u\.s)|(receive|receiving) (special|valuable|great) offers|expressed an interest in)'

__PROMISES:
  body: '\b(guaranteed|100% (free|natural|safe|legal|satisf|guarant|money)|money.back|risk.free|no (risk|obligation|catch|gimmicks|strings|hidden (fees|costs))|nothing to lose|absolutely (free|no)|(totally|completely) free|proven (system|results|method)|sin compromiso|garantizad[oa]|sem compromisso|sans engagement|geld.zurück)'

__HURRIES:
  body: '\b(act (now|fast|today|immediately|quickly)|(order|call|apply|join|buy) (now|today)|don.t (delay|wait|miss out|hesitate!)|limited time|(supplies|stocks) last|hurry|what are you waiting for|before it.s too late|today only|only (for )?today|nur heute|solo hoy|só hoje|últimos lugares|tempo limitado|offre limitée|только сегодня)\b'

__BARGAIN:
  body:
    - '\b((lowest|cheapest|unbeatable|wholesale|rock.bottom|discount|best) (prices?|rates)|save (up to|over|thousands|hundreds|big|\$)|[6-9]\d ?% (off|0ff|discount)|(for|price:?|at|is) (only|just) \$|our price|pennies (a|on|per)|fraction of the (cost|price)|below retail|retail (price|value)|paying too much)'
    - 'недорого|скидк[аи] \d|特价|特價|优惠|激安'

__FOR_NOTHING:
  body: '\bfree (quote|info|information|report|sample|trial|gift|bonus|offer|consultation|membership|access|analysis|evaluation|cd|dvd|e-?book|leads|money|cash|vacation|grants?)s?\b|\bfree ?!|\b(no (cost|charge|fee)s? to you|yours free|at no cost)'

__RICHES:
  body: '\b((extra|residual|passive|unlimited|additional|monthly|figure|second) income|income (opportunity|potential)|(work|working) (from|at) home|home.?based|(business|money.making|ground.floor) opportunit|(make|making|earn) (money|big|thousands|\$)|financial (freedom|independence)|no experience|quit your|your own (boss|business)|(huge|big) (profits?|gains|commissions?)|cash (bonus|now|fast)|extra (cash|money)|downline|mlm\b|spare time)'

__LENDS:
  body: '\b(refinanc|(second|your|home|free|low) mortgage|mortgage (rates?|quote|loan)|(bad|poor|your|perfect) credit\b|credit (repair|card debt|history|problems)|debt (free|consolidat|reduction|relief)|(out of|your) debt|(monthly|lower) payments|home.?owners?\b|pre-?approved|term life|life insurance|annuit(y|ies)|merchant account)'

__ORDER_FORM:
  body: '\b(fill (out|in) (the|this|our) (short |simple |quick |following |easy )*form|money orders?|(all )?major credit cards|order form|(toll.free|24 hours a day)|best time to (call|contact)|shipping (and|&) handling|(click|clicking) (here|below) (now|to order|for (more|details|your|a free))|click here ?!|to order,? (call|click|by))'

__SHOUTS_A_WORD:
  case: true
  body: '\b(FREE|GUARANTEED?|CLICK HERE|NOW!|TODAY!|CASH|MONEY|ABSOLUTELY|AMAZING)|!!!|\$\$\$'

SALES_TALK_3:
  points: 1.2
  description: Has three habits of unsolicited advertising
  when: >
    at least 3 of (__TALKS_OF_REMOVAL, __SAYS_IT_IS_WANTED, __PROMISES, __HURRIES, __BARGAIN,
    __FOR_NOTHING, __RICHES, __LENDS, __ORDER_FORM, __SHOUTS_A_WORD) and not __WELL_KEPT and not
    (body:long and formatting:link_to_sender and not __ODD_ROUTE) and not __RETURNED_MAIL
  hit: [Act now! Lowest prices guaranteed.]
  miss:
    - Act now for the lowest prices.
    - body: Act now! Lowest prices guaranteed.
      url: https://example.org/
      headers: {DKIM-Signature: v=1}

SALES_TALK_4:
  points: 0.8
  description: Has four habits of unsolicited advertising
  when: >
    SALES_TALK_3 and at least 4 of (__TALKS_OF_REMOVAL, __SAYS_IT_IS_WANTED, __PROMISES, __HURRIES,
    __BARGAIN, __FOR_NOTHING, __RICHES, __LENDS, __ORDER_FORM, __SHOUTS_A_WORD)
  hit: [Act now! Lowest prices guaranteed. Get a free sample.]
  miss: [Act now! Lowest prices guaranteed.]

SALES_TALK_6:
  points: 1.0
  description: Has six habits of unsolicited advertising
  when: >
    SALES_TALK_4 and at least 6 of (__TALKS_OF_REMOVAL, __SAYS_IT_IS_WANTED, __PROMISES, __HURRIES,
    __BARGAIN, __FOR_NOTHING, __RICHES, __LENDS, __ORDER_FORM, __SHOUTS_A_WORD)
  hit: [Act now! Lowest prices guaranteed on a FREE refinance. Get a free sample.]
  miss: [Act now! Lowest prices guaranteed. Get a free sample.]

REMOVAL_BY_REQUEST:
  points: 0.8
  description: Offers removal from a list that the reader never joined, without List-Unsubscribe
  when: >
    __TALKS_OF_REMOVAL and not __WELL_KEPT and not (__BULK and (__SIGNED or
    formatting:link_to_sender)) and not (body:long and formatting:link_to_sender) and not
    __RETURNED_MAIL
  hit: ['For removal, write to us']
  miss:
    - body: For removal, write to us
      headers: {List-Unsubscribe: '<mailto:a@example.org>', DKIM-Signature: v=1}
