# Advance fee: a fortune awaits, once the victim has paid for its release.

__FORTUNE:
  body:
    - '[$€£] ?\d[\d.,]* ?(m\b|million)|\b(usd?|eur|gbp) ?\d[\d.,]* ?million|\busd ?\d[\d.,]*m\b'
    - '([$€£]|usd) ?\d+[,.]\d00[,.]000|\d\d\d(,000|\.000)([,.]00)? ?(usd|euro?|gbp|dollars|pounds|€)'
    - '\bmillion (united states|u\.s|us\b|american|british|dollars|usd|euros?|pounds)|\bsum of (us|\$|€|£)|\bhuge (sum|amount|fund)'
    - '\b(millionen|millions d.{1,3}|millones de|milioni di|milhões de|miljoen|milionów|miljoner|millioner) ?(us-)?(euro|dollar|dólar|usd)'

__ESTATE:
  body:
    - '\bnext.of.kin\b|\b(my|our) (late|deceased) (client|husband|father|customer)|\b(unclaimed|abandoned|dormant) (fund|sum|inheritance|deposit|account|estate)|\bsame (last name|surname)\b|\bdied (in a|without|intestate|along with)|\binheritance (fund|claim)'
    - 'verstorbenen? (kunde|mandant|klient|ehemann)|nächste[rn]? angehörige|(mon|notre) défunt (client|mari)|(mi|nuestro) (difunto|fallecido) (cliente|esposo)|pariente más cercano|mio defunto (cliente|marito)|meu falecido (cliente|marido)|overleden cliënt|zmarłego klienta|avlidne klient'
    - '\b(my|the) late (mr|dr|engr|general|president|chief|head of)|\b(plane|car|auto|motor) (crash|accident) (with|along|in which)|\bover.?invoiced|\bsecurity (company|firm) (in|here)|\b(widow|son|daughter|wife) of (the )?late\b|\bno (heir|beneficiary)'

__FUND_RELEASE:
  body:
    - '\b(your|the) (overdue |unpaid |long.awaited |outstanding )?(compensation|inheritance|contract|winning) (fund|payment|sum)|\b(release|transfer) of (your|the|this|these) funds?\b|\batm (visa |master ?)?card\b|\b(consignment|trunk) box|\bdiplomatic (agent|courier|delivery)|\bscam victims?\b|\b(fund|dear|attn:?|attention:?) beneficiary|\byour funds? (has|have|is|was|worth|valued)'
    - '\b(transfer|move|receive|invest)\b.{0,30}\b(into|to|in) your (bank account|country)|\bforeign (partner|account|beneficiary)|\b\d\d ?% (of the total|for you|for your (assistance|effort|help))'
    - '\b(this|the) (fund|money) (into|out of|will be (shared|transferred))|\b(trustworthy|reliable|honest) (foreign |overseas )?(partner|person|foreigner)|\bmodalities\b|\bsafe.?keeping\b|\b(western union|money ?gram)\b|\b(private|direct) (tele)?phone (and|&|/) ?fax'

__DONATION:
  body:
    - '\b(donat(e|ed|ion of)|grant of|gift of|giving away)\b.{0,40}\b(to you\b|million)|\b(selected|chosen)\b.{0,40}\b(donation|grant|beneficiar)|\byou (have|receive) (a )?(donation|grant)\b|\b(won|winner of) the .{0,30}(powerball|mega ?millions?|euro ?millions?|jackpot)|\b(diagnosed with|suffering from) .{0,25}cancer|\bless.privileged\b|\borphanages?\b'
    - 'spende (von|in höhe von)|ihnen .{0,30}zu spenden|(un )?don (de|d.{1,3}une somme de) [0-9€]|donación de [0-9$€]|donazione di [0-9$€]|doação de [0-9$€u]|donatie van [0-9$€]|darowizn\S+ w wysokości|donation på [0-9$€]'
    - 'faire (un )?don de (ma|mes|cette)|maladie (incurable|en phase)|enfermedad (terminal|incurable)|doença (terminal|incurável)|unheilbar\S* krank|\b(weeks|months) to live\b|\bcharity (work|project)s?\b'

__LOTTERY:
  body:
    - '\byour e-?mail( address| id)? (has |was |have )?(been )?(won|selected|emerged|attached to|picked|chosen|found)|\b(lottery|lotto) (winn|board|promo|program|commission|award)|\b(claims?|fiduciary) agent\b|\b(batch|winning|lucky) (number|no)s? ?[:.]|\blucky (winner|beneficiar)'
    - 'ihre e-mail(-adresse)? (hat|wurde) .{0,30}(gewonnen|ausgewählt|gezogen)|votre adresse (e-?mail|électronique) a été (tirée|sélectionnée)|su (dirección de )?correo (electrónico )?(ha sido|fue) (seleccionad|premiad)'
    - 'su (correo|e-?mail) ha ganado|(seu|o seu) e-?mail (ganhou|foi sorteado)|gewinnbenachrichtigung|notificación de premio|\b(award|winning) notification'

__PROPOSAL:
  body:
    - '\b(business|investment|mutual(ly)? beneficial|lucrative|confidential|profitable) (proposal|proposition|transaction)\b|\b(lucrative|confidential) (business|deal)|\b(have|got) a (\w+ )?(proposal|deal) for you|\bsomething (very )?important to (discuss|tell|share)'
    - 'geschäftsvorschlag|geschäftliche[sn] (angebot|vorschlag)|proposition d.{1,3}affaires?|propuesta (de negocios?|comercial confidencial)|proposta (d.{1,3}affari|de negócios?)|zakelijk voorstel|propozycj\S+ biznesow|affärsförslag|forretningsforslag'

__STRANGER_CONFIDES:
  body:
    - '\b(dear(est)?|hello|my dear|greetings) (friend|beloved|one|in christ)\b|\bcompliments? of the (season|day)|\b(come|comes) to you as a surprise|\b(can i|i can) trust you|\b(utmost|strict(est)?|absolute) (confiden|secrecy)|\b100% (risk.free|safe|legal)|\brisk.free (transaction|business)|\bgod.fearing\b|\bi got your (contact|e-?mail)|\bremain blessed'
    - '\b(i am|my name is|i.{1,3}m) (mrs?|miss|barrister|barr|dr|sgt|capt|gen|engr|sister)[. ]|\bmy (private|personal|confidential) e-?mail|\byour urgent (response|reply|assistance)|\b(get|revert) back to me for (more |further )?(details|information)|\bkindly (reply|respond|revert|get back)'
    - '\b(solicit|seek|seeking) your (confidence|assistance|consent|co-?operation|partnership)|\b(utterly|strictly|highly) confiden|\btop secret\b|\banticipated co-?operation|\bi am (chief|prince|col|the (son|wife|daughter|manager|auditor|director) of)\b|que dieu vous bénisse|gott segne sie|dios l[eo] bendiga|kontaktieren sie mich für'

__ASKS_PARTICULARS:
  body:
    - '\bfull names?\b.{0,60}\b(address|country|phone|telephone)\b.{0,80}\b(occupation|age|sex|nationality|marital|passport|next of kin)\b|\bcopy of your (id|passport|international passport|driver)'
    - '\byour full names?(,| and)|nombre completo y|vollständigen namen|votre nom complet|nome completo e'

ADVANCE_FEE_STORY:
  points: 1.0
  description: Tells of an estate, a fund, a donation, a lottery or a secret deal
  when: >
    (__ESTATE or __FUND_RELEASE or __DONATION or __LOTTERY or __PROPOSAL) and not __OWN_NEWSLETTER
  hit: [You are the next of kin, Ich habe einen Geschäftsvorschlag]
  miss: [The fund's annual report is out]

ADVANCE_FEE_2:
  points: 1.3
  description: Has two marks of an advance-fee letter
  when: >
    at least 2 of (__FORTUNE, __ESTATE, __FUND_RELEASE, __DONATION, __LOTTERY, __PROPOSAL,
    __STRANGER_CONFIDES, __ASKS_PARTICULARS) and not __OWN_NEWSLETTER and not (__WELL_KEPT and
    __BULK)
  hit: [My late client left $4.5 million]
  miss: [The firm raised $4.5 million]

ADVANCE_FEE_3:
  points: 2.0
  description: Has three marks of an advance-fee letter
  when: >
    at least 3 of (__FORTUNE, __ESTATE, __FUND_RELEASE, __DONATION, __LOTTERY, __PROPOSAL,
    __STRANGER_CONFIDES, __ASKS_PARTICULARS) and ADVANCE_FEE_2
  hit: ['Dear friend, my late client left $4.5 million']
  miss: [My late father left $4.5 million to the museum]

ADVANCE_FEE_4:
  points: 1.5
  description: Has four marks of an advance-fee letter
  when: >
    at least 4 of (__FORTUNE, __ESTATE, __FUND_RELEASE, __DONATION, __LOTTERY, __PROPOSAL,
    __STRANGER_CONFIDES, __ASKS_PARTICULARS) and ADVANCE_FEE_3
  hit: ['Dear friend, I have a business proposal: my late client left $4.5 million']
  miss: ['Dear friend, my late client left $4.5 million']

__WRITE_TO_FREE_MAILBOX:
  body: '\b(contact|reply|write|e-?mail|reach|send|kontakt\S*|contacte[rz]?)\b.{0,60}@(gmail|yahoo|hotmail|outlook|aol|yandex|protonmail|proton|mail|rambler|gmx|zohomail|163|qq)\.(com|me|ru|co)\b'

ADVANCE_FEE_HIDDEN_SENDER:
  points: 2.0
  description: Talks of a fortune to hidden recipients, or wants the answer at another mailbox
  when: >
    (ADVANCE_FEE_STORY or __STRANGER_CONFIDES or (__FORTUNE and not body:long)) and (ADVANCE_FEE_3
    or not formatting:link_to_sender) and (header:reply_to_free_mail or TO_UNDISCLOSED or
    FROM_NO_ADDRESS or (__WRITE_TO_FREE_MAILBOX and not header:sender_free_mail) or (ADVANCE_FEE_2
    and (header:sender_free_mail or __FORGED_HEADERS)))
  hit: [{body: I have a business proposal, reply-to: example@gmail.com}]
  miss: [I have a business proposal]

REPLY_BAIT_TO_STRANGERS:
  points: 2.2
  description: Written to hidden recipients, with replies led to a free mailbox
  when: header:reply_to_free_mail and TO_UNDISCLOSED and not __BULK and __UNKNOWN_SENDER
  hit: [{to: 'undisclosed-recipients:;', reply-to: example@gmail.com}]
  miss: [{to: 'undisclosed-recipients:;'}]

REPLY_BAIT_IN_A_LINE:
  points: 2.5
  description: A line or two that only fishes for an answer, sent to hidden recipients
  body:
    - '\b((get|got|receive|received|see|read) my (previous|last|earlier|first) (e-?mail|mail|message|letter)|(e-?mail|address) (is )?(still )?(active|valid)|(reply|write|contact|answer) me\b|get back to me|(can|may) (i|we) (talk|speak|discuss)|(important|urgent|vital) (message|information|matter|issue) (for|to)|for more (details|information))'
    - 'meine (vorherige|letzte) (e-?mail|nachricht)|(weitere|mehr) (informationen|details)|mon (précédent|dernier) (message|e-?mail)|plus de détails|mi (mensaje|correo) anterior|más (detalles|información)|minha mensagem anterior|mais (detalhes|informações)'
  when: >
    body:short and formatting:link_none and __UNKNOWN_SENDER and TO_UNDISCLOSED and
    (header:reply_to_free_mail or header:name_unrelated or __MAILBOX_BY_THE_DOZEN)
  hit: [{from: Ann Lee <kq7@gmail.com>, to: 'undisclosed-recipients:;', body: Did you get my last email}]
  miss: [{from: Ann Lee <kq7@gmail.com>, body: Did you get my last email}]
