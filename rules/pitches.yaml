# Business pitches from strangers. A supplier whom the reader knows writes some of the same things,
# so the weight is in how many steps of the cold approach one letter takes.

PITCH_FACTORY:
  points: 0.7
  description: A stranger's pitch from a factory, or for a paper in a paid journal
  body:
    - '\bwe are (a |an |the |one of the )?(professional|leading|experienced|direct) (\w+ ){0,3}(manufacturer|factory|supplier|exporter)|\b(manufacturer|factory|supplier) (from|in) china|\bfree samples? (can be|are|is) (sent|provided|available)'
    - '\b(submit|contribute) your (valuable|esteemed|eminent|precious) (manuscript|research|article|paper|work)|\b(shortfall|short) of (one|\d) articles?'
  hit: We are a professional LED manufacturer
  miss: Ask the manufacturer

PITCH_COLD:
  points: 0.7
  description: A stranger asks for a few minutes of the reader's time
  body: '\b(open to|worth|time for|up for) a (quick |brief |short )?(\d\d.min(ute)? )?(call|chat)\b.{0,30}\?|\b(bumping|bump) this (up|to the top)|\bif you(.{1,3}re| are) not the right person|\bmay i send (you )?(more|some|a|our) '
  hit: Are you open to a quick call next week?
  miss: I will call you next week

__PITCH_FOUND_YOU:
  body:
    - '\b((came across|visited|found|looked at|looking at|checked|checking|going through|reviewed|browsing) your (web ?site|site|company|business|profile|store|contact|e-?mail)|(got|fetch|get|know|learned) your (name|e-?mail|contact|company)|in the market for|your esteemed|(companies|businesses|brands) like yours|sorry (to|for) (bother|disturb|trouble)|greetings (of the day|from)|not the right person|dear (manager|purchas|ceo|owner|friend|sirs?\b)|hi friend)'
    - 'auf ihre (web(seite|site)|homepage|firma) (gestoßen|aufmerksam)|(visité|consulté|parcouru) votre site|(visitado|revisado|visité) su (sitio|página|web)|visitato il (vostro|suo) sito|visitei (o )?seu site|uw website bekeken'

__PITCH_WHO_WE_ARE:
  body:
    - '\b(we are (a|an|one of)|we.re an?|we (speciali[sz]e|offer|supply|provide|manufacture|produce|export|help (companies|businesses|brands|b2b))|speciali[sz](ed|ing) in|our (factory|company (is|has|offers|produces)|main products|agency|team of)|years. (of )?experience|years (of )?experience|(professional|leading) (manufacturer|supplier)|i (represent|have high)|i am an? (seo|web|freelance|digital))\b'
    - 'wir sind (ein|spezialisiert)|wir bieten|nous (proposons|sommes (une|spécialis))|somos (una|uma|especialistas|fabricantes)|ofrecemos|oferecemos|siamo (un|specializzat)|offriamo|wij (bieden|zijn gespecialiseerd)|oferujemy|предлагаем|本公司|我司'

__PITCH_TRADE:
  body:
    - '\b(seo|search engines? (ranking|optimi|submission|placement)|backlinks?|guest post\w*|(web|website|app|software) (design|redesign|development)|(android|mobile) apps|digital marketing|lead generation|qualified (leads|meetings|appointments)|virtual assistants?|explainer videos?|photo (editing|retouching)|(attendees?|mailing|contact|e-?mail) (lists|database)|verified e-?mails?|odm|moq|cnc|injection mou?ld\w*|freight forward\w*|fcl|ddp|(business|project) (funding|financing|loans?)|viable projects|working capital)\b'
    - 'suchmaschinenoptimierung|neukundengewinnung|référencement|posicionamiento web|posizionamento|pozycjonowani|zoekmachine|рассылк[иа] по|базы (клиентов|данных|предприятий)|продвижение сайт|群发|推广'

__PITCH_TERMS:
  body:
    - '\b((competitive|affordable|reasonable|factory|cheap|best|good|low) (price|cost|rate)s?|high.quality|free (samples?|audit|analysis|mock-?up|quote)|fast delivery|pay per lead|no upfront|roi\b|first page|more (traffic|customers|leads|clients))'
    - 'unverbindlich|kostenlose (analyse|beratung)|(audit|devis) gratuit|première page|sin compromiso|primera página|sem compromisso|senza impegno|vrijblijvend|bezpłatn\S+ (audyt|wycen)|недорого'

__PITCH_ASKS:
  body:
    - '\b(if (you are |you.re )?interested|(are you|would you be) (interested|open to)|(may|can|shall|should) i (send|share)|(send|share) (you )?(our |my |a |the )?(catalog|price ?list|portfolio|counts|pricing|samples)|any (inquiry|enquiry|interest)|your (target|requirements)|(quick|brief|minute) (call|chat)|(early|prompt|positive|soonest) (reply|response)|long.term (business|cooperation|relationship)|we ?chat|whatsapp ?[:+])'
    - 'bei interesse|hätten sie interesse|seriez-vous intéressé|si vous êtes intéressé|si (está|estás|le) interesa|caso tenha interesse|se (siete|è) interessat|heeft u interesse|czy mogę (przesłać|przedstawić)|если (вам )?интересно|加微信'

__PITCH_WAY_OUT:
  body: '\b(not interested\W{1,3}(just|please|reply|simply)|if (you are |you.re )?not interested|(don.t|do not) (want|wish) to (hear from|receive)|rather not hear|(reply|respond)( with| back)?\W{1,3}(no|stop|remove|unsubscribe|opt.?out|leave)\b|wish to not receive)'

__APPLIES:
  body: '\b(my (cv|resume|résumé)|cover letter|(the|this|advertised) (position|vacancy|internship)|as (discussed|agreed|requested)|thanks? (you )?for (your (enquiry|inquiry|interest|call)|contacting|reaching)|bewerbung|candidature|wie besprochen|comme convenu)\b'

PITCH_3:
  points: 2.0
  description: Takes three steps of a stranger's sales pitch
  when: >
    at least 3 of (__PITCH_FOUND_YOU, __PITCH_WHO_WE_ARE, __PITCH_TRADE, __PITCH_TERMS,
    __PITCH_ASKS, __PITCH_WAY_OUT or __TALKS_OF_REMOVAL) and (__PITCH_TRADE or __PITCH_FOUND_YOU or
    __PITCH_WAY_OUT) and __UNKNOWN_SENDER and not (__WELL_KEPT and __BULK) and not body:long and not
    __APPLIES
  hit:
    - We offer web design. May I send a price list?
    - Nous proposons un audit gratuit de référencement.
  miss: ['We offer the job at a good price, if you are interested']

PITCH_4:
  points: 2.0
  description: Takes four steps of a stranger's sales pitch
  when: >
    PITCH_3 and at least 4 of (__PITCH_FOUND_YOU, __PITCH_WHO_WE_ARE, __PITCH_TRADE, __PITCH_TERMS,
    __PITCH_ASKS, __PITCH_WAY_OUT or __TALKS_OF_REMOVAL)
  hit: ['We offer web design at a low cost. May I send a price list?']
  miss: ['We offer web design. May I send a price list?']

__SCHOLARLY:
  body: '\b(manuscripts?|issn|impact factor|editorial board|upcoming (issue|edition)|(keynote|plenary|invited|honorable) speaker|your abstract|open.access journal)\b'

__FLATTERS:
  body: '\b(eminent|esteemed|renowned|prestigious|your (valuable|precious|immense|profound|outstanding) \w|(our|great|immense) (honou?r|privilege)|impressed (by|with) your)'

__BEGS_FOR_PAPER:
  body: '\b(greetings (of|for|from)|(shortfall|short|shortage) of (one|two|\d|articles)|any (type|kind) of (article|manuscript)|(await|awaiting|anticipate|hoping for) (for )?your (positive|valuable|kind|favou?rable)|mini.review|(waiver|discount) on|(rapid|fast|quick) (publication|peer)|kindly (submit|let us|acknowledge)|within \d+ (working )?days of submission)'

PITCH_FOR_PAPERS:
  points: 3.5
  description: Flatters a scholar and begs for a paper or a talk, as paid journals and conferences do
  when: __SCHOLARLY and __FLATTERS and __BEGS_FOR_PAPER and __UNKNOWN_SENDER
  hit: [Kindly submit your valuable manuscript]
  miss: [Please submit your manuscript by May]

PITCH_FALSE_REGISTER:
  points: 4.0
  description: Warns that a name is being registered abroad, or bills for a directory nobody ordered
  body:
    - '\b(internet|network) (keyword|brand) (and|&)|\bdomain (name )?registration (cent(er|re)|service|organi[sz]ation) in (china|asia|shanghai)|\bdomain (seo|search engine) (service|registration|listing)'
    - '\b(company|business) (inserted|listed) in the (eu|world|european) (business|company|trade)|\bupdating is free of charge|\b(included|inclusion) in (the )?.{0,12}who.s who'
  when: __UNKNOWN_SENDER
  hit: We are the domain registration center in China
  miss: Your domain registration is complete
