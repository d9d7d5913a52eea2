# What unsolicited advertising sells. A topic is never enough: people also write and subscribe
# about these things.

LURE_PRIZE:
  points: 0.7
  description: Says that the reader has won or been chosen
  body:
    - '\byou(.{1,3}ve| have| are|.{1,3}re)? (been |just |been specially )?(won (a|an|our|the|\$)|(selected|chosen) (to (receive|participate|win|get)|for (a|an|our|the) (free|exclusive|chance|special)|as (a|one of|the|our) .{0,20}winner))|\byou(.{1,3}re| are) (our|a|the|this week.{1,3}s|today.{1,3}s) (\w+ )?winner|\bcongrat\w+\W{1,3}you (won|qualify)|\bclaim (your|my) (free |exclusive |\$\d+ )?(\w+ )?(prize|reward|gift card|winnings)|\byour (prize|reward) is (waiting|reserved|ready)'
    - '\b(qualify|eligible|selected|entitled) (for|to receive) (a|an|this|your) (free|complimentary|courtesy)|\b(claim|your) (your )?(free|complimentary|courtesy) .{0,30}\b(kit|set|bundle|box|cooler|drill)\b'
    - '(sie haben|du hast) .{0,40}gewonnen|(sie wurden|du wurdest|sie sind) .{0,20}(ausgewählt|gewinner)|(ihren?|deinen?) (preis|gewinn|belohnung) (anfordern|beanspruchen|sichern|abholen)|gewinnen sie ein'
    - 'vous avez (gagné|été (sélectionné|choisi|tiré au sort))|réclame[rz] votre (prix|cadeau|récompense|lot)|\b(has|ha) (ganado un|sido (seleccionad|elegid))|reclam[ae] (tu|su) (premio|regalo|recompensa)'
    - 'hai vinto|sei stat[oa] (selezionat|scelt)|você (ganhou|foi (selecionad|sortead|contemplad|escolhid))|resgate (o )?seu (prêmio|brinde)'
    - '(u heeft|u hebt|je hebt) .{0,30}gewonnen|(u|je) bent (geselecteerd|uitgekozen|de winnaar)|wygrałeś|zostałeś wybran|odbierz (swoją )?nagrodę|du har (vunnit|vunnet|vundet|blivit utvald|blitt valgt)|olet voittanut|вы выиграли|当選(しました|おめでとう)|恭喜您?.{0,6}(中奖|获得)'
    - '\b(we have|there is) a surprise for\b|\byou have been (selected|chosen) ?!|\banswer (and|&) win\b|\byour name came up|wir haben eine überraschung für|antworten (und|&) gewinnen|(we|wij) hebben een verrassing voor|nous avons une surprise pour'
  hit: [You have been selected to receive a drill, Sie haben ein Handy gewonnen, Hai vinto]
  miss: [Our team won the cup, You have selected the blue one]

__CONGRATULATES:
  body: '\b(congrat|winner\b|lucky\b|exclusive (reward|offer)|glückwunsch|gewinner|félicitations|felicidades|enhorabuena|congratulazioni|parabéns|gefeliciteerd|gratulacje|grattis|tillykke|gratulerer)'

__GIFT:
  body: '\b(rewards?|prize|gift|giveaway|voucher|brand.new|gewinn|belohnung|gutschein|geschenk|cadeau|récompense|premio|prêmio|regalo|prijs|beloning|nagrod|belöning|præmie)'

__TAKE_IT:
  body: '\b(claim|redeem|survey|confirm|umfrage|teilnehmen|beanspruchen|bestätig|sondage|réclam|particip|encuesta|reclam|sondaggio|resgat|enquête|ankiet|undersök)'

LURE_GIFT_TO_CLAIM:
  points: 0.3
  description: Briefly congratulates the reader on a gift that has to be claimed
  when: __CONGRATULATES and __GIFT and __TAKE_IT and not body:long
  hit: [Lucky you! A gift is waiting. Confirm today.]
  miss: [Congratulations on the prize!]

LURE_SURVEY:
  points: 0.7
  description: Promises a gift for a short survey
  body:
    - '\b(survey|questionnaire|few questions)\b.{0,70}\b(claim|receive|get|win|select|unlock)\b.{0,30}(reward|prize|gift|free|\$ ?\d|brand.new)|\b(to claim|to receive|reward|get \$?\d+)\b.{0,50}\b(short|quick|brief|\d\d.second) survey|\bmystery box\b|\b(just|only) pay (for )?shipping'
    - '(kurze|kleine)n? umfrage.{0,70}(erhalten|gewinn|geschenk|belohnung)|(sondage|enquête|questionnaire).{0,60}(cadeau|récompense|gagne)|encuesta.{0,60}(premio|regalo|recompensa)|sondaggio.{0,60}(premio|regalo|ricompensa)|(enquête|vragenlijst).{0,60}(beloning|prijs|cadeau)'
  hit: Take a short survey and claim your reward
  miss: Please fill in our survey

HEALTH_MIRACLE:
  points: 0.8
  description: Promises a trick that cures, or one that doctors hide
  body:
    - '\b(\d+.(second|minute)|weird|odd|strange|bizarre|ancient|simple|natural|bedtime|morning) (\S+ )?(trick|ritual|hack|remedy|loophole)\b.{0,80}\b(fat|lbs|pounds|pain|blood sugar|diabetes|prostate|memory|vision|tinnitus|nerve|erection|weight|flab)'
    - '\b(melts?|burns?|dissolves?|torch(es)?) (away )?(\S+ )?(belly |stubborn |body )+fat|\bmelts? (fat|flab)|\b(lose|drop|drops|shed|lost|melt) (up to )?\d+ ?(lbs|pounds|kg|kilos) (in|fast|without|by)|\bwithout (diet(ing)?|exercise) or (exercise|diet|gym)|\bfat.(burning|dissolving|melting) (hormone|switch|coffee|trick|secret)|\b(keto|cbd|acv) gummies'
    - '\b(revers(e|es|ed|ing)|cures?|eliminates?|ends?|silences?) (your |their )?(type (2|ii) diabetes|diabetes|tinnitus|neuropathy|memory loss|copd|dementia|nerve pain|hair loss)|\bshrinks? (your |an )?(enlarged )?prostate|\b(restor\w+|recover|perfect) (\w+ )?20/20|\bnatural cure|\b(toenail|nail) fungus|\b(reclaim|regain) 20/20|\b\d+.second (\w+ )?(trick|ritual|hack|remedy|method|fix)\b|\bsexual (beast|stamina)'
    - '\bbig pharma\b|\bdoctors? (\w+ )?(hate|baffled|stunned|shocked|speechless|(do|does) ?n.{1,3}t want you)|\b(video|presentation)\b.{0,30}\b(before it.{0,4}s? (is )?(taken down|banned|removed|deleted))|\bbanned (video|lecture)|\b(industry|companies|they) (doesn.t|don.t|do not|does not) want you to (see|know)|\bwhile (the video|it) is still (available|up|online)'
    - '\d+ ?(kg|kilo) (in \d+ (tagen|wochen)|en \d+ (jours|semaines|días|semanas)|in \d+ (giorni|settimane|dagen|weken)|em \d+ (dias|semanas)|w \d+ (dni|tygodni))|abnehmen ohne|bauchfett|maigrir sans|brûle.graisse|adelgazar sin|dimagrire senza|afvallen zonder|buikvet'
    - '\blose \d+(-\d+)? (lbs|pounds)|\blook \d+ years younger|\blose weight while you sleep'
  hit: [This 7-second trick melts belly fat, Doctors are baffled, 12 kg in 4 Wochen]
  miss: [Your diabetes review is due, A simple trick for faster builds]

__HEALTH_COMPLAINT:
  body: '\b(neuropathy|tinnitus|prostate|blood sugar|joint pain|nerve pain|knee pain|belly fat|memory loss|vision loss|eyesight|metabolism|constipation|insomnia|weight loss|ozempic|toxins?|joint stiffness|burn fat|lose weight|erections?|bloating|blood pressure|dementia)\b'

__HEALTH_HYPE:
  body: '\b(harvard|stanford|japanese|swiss|top|leading) (\w+ )?(researchers?|scientists?|neurologist|doctors?|study)|\b(scientists|researchers) (have )?(just )?(discover|uncover|reveal)|\b(ancient|forgotten|weird|secret) (\w+ )?(remedy|tonic|practice|fix|spice|formula|method)|\bwithout (pills|drugs|surgery)|\b(shocking|groundbreaking|breakthrough|strange) (new )?(discovery|study|truth|secret)|\b(root|real|hidden) cause of|\bwatch (the|this) (short |free )?(video|presentation)'

HEALTH_DISCOVERY:
  points: 0.5
  description: Sells a supposed discovery about a common complaint
  when: __HEALTH_COMPLAINT and __HEALTH_HYPE
  hit: [Scientists uncover the root cause of tinnitus]
  miss: [The root cause of the outage was a cut fibre]

POTENCY:
  points: 0.8
  description: Sells potency pills or enlargement
  body:
    - '\b(viagra|cialis|levitra|kamagra|sildenafil|tadalafil)\b|\bmale enhancement|\b(penis|manhood) (enlarge|growth|size)|\b(enlarge|bigger|larger) (your )?(penis|manhood)|\b(harder|stronger|rock.hard|lasting) erections?|\bget hard\b.{0,10}\bstay hard|\blast longer in bed|\bed (pills|meds|hack|trick)\b'
    - 'potenzmittel|potenzpillen|erektionsprobl|troubles de l.{1,3}érection|disfunción eréctil|disfunzione erettile|erectiepillen|виагр|バイアグラ'
  hit: Generic Viagra here
  miss: Ask a specialist

PHARMACY:
  points: 0.8
  description: Sells medicines without a prescription
  body: '\b(no|without( a)?) (prior )?prescriptions?( needed| required|\b)|\b(canadian|online|discount) (pharmacy|drugstore)|\b(buy|cheap|order) (xanax|valium|tramadol|phentermine|ambien|vicodin)|\brezeptfrei bestellen|\bsans ordonnance|\bhuman growth hormone'
  hit: No prescription needed
  miss: Your prescription is ready

__DRUG:
  body: 'v[i1l]agr[ae]|\bc[i1]al[i1][sz]\b|lev[i1]tr[ae]|kamagra|phentermin|vicodin|hydrocodone|oxycodone|xanax|valium|tramadol|adderall|\bambien\b|propecia|xenical|\bhgh\b|\bpfizer\b|\bed (pills|meds)|potenzmittel'

__DISPENSES:
  body: '\b(pills?|meds|caplets|pharmac(y|ies)|drug ?store|per (tab|dose)|prescriptions?|herbal|no side.effects?|all.natural|discreet (shipping|packag|delivery)|doctor.(approved|recommended)|rezeptfrei|ohne rezept)\b'

__VIRILITY:
  body:
    - 'penis\b|\b(erections?|erectile|impotence|libido|potency|manhood|ejaculat\w+|sexual (performance|health|life|power|stamina|desire)|(satisfy|please|impress) (her|your (woman|girl|partner|lady))|love life|inches (longer|to your)|bigger,? (and )?harder|anti.aging|lose (weight|\d+)|weight loss|burn fat|muscle (mass|strength)|wrinkles)\b'
    - '\b\d\+? inches\b|penis(pill|size)'

PILLS_FOR_SALE:
  points: 2.0
  description: Names drugs, pills and what they are for, in the voice of a seller
  when: >
    at least 2 of (__DRUG or __DRUG_AS_SENDER, __DISPENSES, __VIRILITY) and (__BARGAIN or __PROMISES
    or __HURRIES or __ORDER_FORM or body:short) and not __WELL_KEPT and not (body:long and
    formatting:link_to_sender)
  hit: [Herbal pills for potency]
  miss: [Take the pills after lunch]

__DRUG_AS_SENDER:
  header: {from.name: 'v[i1l]agr[a@]|\bcialis|levitra|\b(pills|meds|penis|enlargement|replicas?|rolex)\b'}

FROM_NAME_IS_GOODS:
  points: 2.5
  description: The sender's name is a drug or a counterfeit
  when: __DRUG_AS_SENDER and not __WELL_KEPT
  hit: [{from: Cheap Viagra <a@example.org>}]
  miss: [{from: Ann Pillsbury <a@example.org>}]

__LEWD:
  body: '\b(horny|sluts?|milfs?|pussy|cocks?|blowjobs?|cum ?shots?|dildos?|orgasms?|gang ?bang|incest|lesbians|tits|anal|nudes?|naked|naughty|erotic|erotik\w*)\b'

__ADULT_SITE:
  body: '\b(porno?|xxx|hardcore|(my|live|free|sex) (web ?)?cams?|adult (site|movie|video|content|entertainment|dvd)s?|(hot|young|sexy|amateur) (teens?|girls?|babes?|chicks)|uncensored|my (pics|photos|profile)|barely legal|in your area)\b'

ADULT_ADVERT:
  points: 1.8
  description: Advertises pornography or sex
  when: __LEWD and __ADULT_SITE and not body:long and not __WELL_KEPT
  hit: [Naughty babes on live cams]
  miss: [The naked eye cannot see it]

DATING:
  points: 1.0
  description: Offers dates, sex or pictures from strangers
  body:
    - '\b(hot|horny|lonely|naughty|sexy|local|single|ukrainian|russian|asian) (singles|girls|women|wives|milfs?|housewives|ladies|babes|teens|brides)\b|\b(my|her) (nude|naked|private|naughty|intimate|hot) (photos|pics|pictures|videos?)|\b(wants?|looking|ready) (to|for) (fuck|hook ?up|sex)\b|\b(fuck|sex) ?(buddy|buddies|date|dating|tonight|cams?)\b|\bhookup (site|singles|tonight|request)|\b(free|hardcore|xxx) (porn|xxx|sex)\b|\badult dating|\bi(.{1,3}m| am) (a )?(young|single|lonely|pretty) (\w+ )?(girl|lady|woman)\b|\bi (saw|found|liked) your profile\b.{0,60}\b(love|relationship|photos|pictures)'
    - '(heiße|geile|einsame|ukrainische) (frauen|singles|mädchen)|sextreffen|sexkontakt|rencontres? (coquine|sexe|sans lendemain)|plan cul|(chicas|mujeres) (calientes|solteras)|incontri (hot|piccanti|sessuali)|mulheres (solteiras|casadas)|(geile|hete) (vrouwen|meiden)|seksdate|gorące (dziewczyny|kobiety)|секс.знакомств|セフレ|出会い系'
    - '\b(looking for|seeking) an? (serious|real|honest|kind) (man|relationship)|\bi (liked|saw) your profile|\bwants? to meet you (tonight|for sex)'
    - '\b(sexy|lonely|hot) (\w+ )?(women|girls|singles) (in your|near)|\b(nude|sex) videos?\b|\bhookups? (now|near)|(scharfe|willige|reife) (frauen|damen|hausfrauen)|frauen (in|aus) (deiner|ihrer) (nähe|umgebung)|nacktbilder|nacktfotos|\bficken\b|vrouwen (in|uit) (je|jouw) buurt|femmes (près de chez|célibataires)'
  hit: [Lonely wives near you, Heiße Frauen warten]
  miss: The singles final is on Sunday

EASY_CREDIT:
  points: 0.5
  description: Offers loans, debt relief or cheap cover to all comers
  body:
    - '\b(bad|poor) credit\W{1,3}(ok|no problem|welcome|accepted)|\bno credit checks?\b|\bguaranteed (approval|loan)|\b(loans?|funding) (of )?up to \$\d|\bdo you need a(n urgent)? loan|\b(offer|give out) (all kinds of )?loans\b|\bloans? at [123](\.\d)? ?%|\b(debt (relief|consolidation)|(eliminate|consolidate|erase) your (credit card )?debts?|be (completely )?debt.free)\b|\b(lowest|lower) (mortgage|refinance) rates|\bfree (mortgage|insurance|no.obligation) quotes?\b|\blenders compete'
    - 'kredit ohne schufa|benötigen sie (einen kredit|ein darlehen)|offre de prêts?|prêt entre particulier|oferta de préstamo|prestit[oi] (veloce|senza garanzi)|empréstimo (para negativado|sem consulta)|lening zonder bkr|pożyczk\S+ bez bik'
  hit: [Bad credit? No problem, Kredit ohne Schufa]
  miss: Your loan statement is ready

EASY_MONEY:
  points: 0.7
  description: Promises income for no work
  body:
    - '\b(earn|make|making) (up to |over |an extra )?[$€£] ?\d[\d,.]+k?\+? (a|per|every|each|in (a|one|your first)) (day|week|month)|\b(make|earn) money (online|from home|fast|while you sleep)|\b(be your own boss|get rich quick|guaranteed (income|profits?|returns)|financial freedom|double your (money|bitcoin))\b|\b(mystery|secret) shopper|\b(home.based business|multi.level marketing)\b|\b(automated|ai|crypto|bitcoin) trading (bot|robot|system|platform)'
    - '\d ?(€|euro) (pro tag|täglich|am tag) (zu )?verdienen|verdienen sie .{0,20}(pro tag|täglich)|höhle der löwen|gagne[rz] .{0,20}€ par jour|gan[ae]r? .{0,20}(€|euros) al día|guadagna\S* .{0,20}al giorno|ganhe .{0,20}por dia|verdien .{0,20}per dag|zarabiaj .{0,20}dziennie|пассивный доход'
    - '\b(earn|make) [$€£]\d[\d,]*k?(-\$?[\d,]+)? (or more |in \d+ days|per (day|week)|daily|weekly)|\bwork (from|at) home (reps|opportunit)|\bmake (some )?(extra|easy|fast) (money|cash)'
  hit: [Earn $500 a day, Be your own boss]
  miss: We make 500 loaves a day

REPLICA:
  points: 1.0
  description: Sells copies of luxury goods, or pirated television
  body:
    - '\breplica (watch|rolex|handbag|bag|designer)|\b(rolex|luxury|swiss) replica|\b(ray.?ban|oakley|louis vuitton|michael kors)\b.{0,40}\b[89]\d ?% off|\biptv\b.{0,60}\b\d[\d,.]{3,}\+? (live )?channels|\bcable descrambler'
    - '\breplicas\b.{0,40}\b(watches|handbags)|\b(rolex|breitling|cartier|omega)\W{1,3}(rolex|breitling|cartier|omega|bvlgari|gucci|patek)|\b(cheap|oem|downloadable) soft(ware)?\b|\b(copy|burn) (any |your own )?dvds?\b'
  hit: Swiss replica watches
  miss: The database replica is behind

AFFILIATE_QUOTES:
  points: 0.5
  description: Collects requests for quotes on insurance, warranties or work on the house
  body:
    - '\b(home|auto|car|vehicle) warranty|\b(car|auto|life|burial|final expense) insurance\b.{0,60}\b(quotes?|rates?|save|compare|pricing)|\bmedicare (plans?|advantage|benefits|kit)|\b(timeshare|reverse mortgage|gold ira)\b|\byou may (be entitled to|qualify for) (significant |financial )?compensation'
    - '\b(gutter (guards?|protection)|walk.in (tubs?|bath)|(window|roof) replacement|replacement windows|metal roof|bath(room)? remodel|solar (panels?|program))\b.{0,80}\b(free|quote|estimate|off|save|savings)\b'
    - '(treppenlift|solaranlage|krankenversicherung|zahnzusatz)\S* .{0,60}(angebote|vergleich)|(panneaux solaires|pompe à chaleur|mutuelle).{0,60}(devis|éligib)|(zonnepanelen|thuisbatterij).{0,60}offerte'
  hit: [Compare car insurance rates, Get a home warranty]
  miss: Your car insurance documents

AFFILIATE_SECRETS:
  points: 0.7
  description: Sells a secret of wealth, brain power, survival or free energy
  body:
    - '\b(manifest|attract) (wealth|money|abundance)|\bwealth (dna|frequency|code|switch)|\b(rewires?|activates?) your (brain|mind|pineal)|\bsoulmate (sketch|drawing)|\b(lottery|lotto) (secret|loophole|system)'
    - '\b(slash|cut) your (power|electric|electricity|energy|heating) bills? (by|in half)|\b(emp attack|coming blackout|survival (food|kit))|\b(woodworking|shed|boat) plans\b|\b(heats?|cools?|warms?) (up )?any (room|space) in|\b(is|are|now) going viral|\btaking (america|the \w+) by storm'
  hit: [Manifest wealth overnight, It heats any room in seconds]
  miss: The ship's manifest

SUBJECT_TEASES:
  points: 0.7
  description: The subject teases with THIS in capitals
  case: true
  header: {subject: '\bTHIS\W{1,4}[a-z]|[a-z] THIS\b'}
  hit: Eat THIS before bed
  miss: [THIS WEEK ONLY, Read this first]

STOCK_TIP:
  points: 0.7
  description: Touts a penny stock
  body:
    - '\b(penny|hot|undervalued|micro.?cap) stocks? (alert|pick|to watch)|\botc ?(bb)? ?: ?[a-z]{4}\b|\b(we|has been|have been|were|was) (compensated|paid) .{0,40}\bshares'
    - '\bstrong buy\b|\b(stock|trading) symbol ?:|\b(short|near).term (price )?target|\b(investor|stock) alert\b|\bbuy shares now'
  hit: Hot stock alert
  miss: The item is back in stock

FALSE_PAPERS:
  points: 1.4
  description: Sells diplomas, licences or tax invoices
  body:
    - '\bnon.accredited universit|\bno (required )?(tests|exams), (no )?(classes|books)|\b(buy|fake) (a )?(diploma|degree|passport|driver.{1,3}s licen[cs]e)|führerschein (kaufen|ohne prüfung)|(代开|可开|代開).{0,18}(发票|發票|票据)|купить (диплом|права)'
    - '\b(get|obtain) (a|your) (university |college )?diploma|\buniversity diplomas\b|\bdegrees? based on (your )?(life|work) experience|\bneed a new driver.s licen'
  hit: [Buy a diploma today, 代开各类发票]
  miss: Collect your diploma on Friday
