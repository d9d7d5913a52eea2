# Fraud that works by threat, wallet or a favour asked, with no page to sign in to.

# Extortion.

__WALLET_ADDRESS:
  body: '[ :](bc1[a-z0-9]{30}|[13][a-z1-9]{32})'

__PAY_IN_COIN:
  body: '\b(bitcoins?|btc|litecoin|monero|usdt|bitcoinach|bitcoiny|биткоин\S*)\b|ビットコイン|比特币'

__CLAIMS_HACK:
  body:
    - '\bi (have |had |was able to )?(hacked|gained (full )?access to|got access to|infected|installed (a |some )?(trojan|malware|spyware|virus))|\bi(.{1,3}m| am) a (professional )?hacker|\bmy (trojan|malware|spyware|virus)\b|\bpegasus\b|\b(we have|has been|was) hacked\b|\b(full|complete) (access|control) (to|of|over) (all )?your'
    - 'zugriff auf (ihre?|deine?) (gerät|computer|konto)|trojaner|accès à (vos|votre|tes) (appareil|ordinateur)|cheval de troie|acceso a (sus?|tus?) dispositivo|troyano|accesso ai (tuoi|suoi) dispositivi|acesso aos seus dispositivos|toegang tot (uw|je) appara|dostęp do twoich urządzeń|tillgång till dina enheter|доступ к ваш\S+ устройств|デバイス.{0,15}アクセス'
    - '(wurde|habe) .{0,20}gehackt|(a été|j.ai) piraté|(ha sido|he) hackead|hackerat|fo[ir] hackead|взломал'

__THREATENS_SHAME:
  body:
    - '\bmasturb|\b(porn|adult|xxx) ?(web)?sites?\b|\b(recorded|filmed) you\b|\b(video|recording|footage)s?\b.{0,60}\b(all )?(of )?your (contacts|friends|relatives|family|colleagues)|\b(through|via|using|activated) your (web ?cam|camera)|\b(leak|publish|sell) (your|the) (data|database)'
    - 'an (alle )?(ihre|deine) (kontakte|freunde)|à tous (vos|tes) contacts|a todos (sus|tus|os seus) contac?tos|a tutti i tuoi contatti|naar al (uw|je) contact|do wszystkich twoich|onaner|мастурб|自慰'
    - '(über|mit) (die|ihre|ihrer|deine) (web)?kamera|sites? (pour adultes|pornographiques?)|sitios? (para adultos|porno)|pornoseiten'

EXTORTION:
  points: 3.5
  description: Claims a break-in or a shaming video, and wants coins
  when: >
    (__PAY_IN_COIN or __WALLET_ADDRESS) and at least 2 of (__CLAIMS_HACK, __THREATENS_SHAME,
    __WALLET_ADDRESS) and not formatting:link_to_sender
  hit: [I hacked your laptop and recorded you. Send Bitcoin.]
  miss: ['The exchange was hacked, and Bitcoin fell.']

EXTORTION_WITH_WALLET:
  points: 2.5
  description: Extortion that gives a wallet's address or poses as the reader's own account
  when: EXTORTION and (__WALLET_ADDRESS or header:sender_is_recipient or header:own_domain_from_outside)
  hit: [I recorded you. Send Bitcoin to bc1qexampleexampleexampleexampleexample00]
  miss: [Donate Bitcoin to bc1qexampleexampleexampleexampleexample00]

# Crypto.

LURE_WALLET:
  points: 1.4
  description: Asks to verify, connect or update a crypto wallet
  body:
    - '\b(verify|validate|connect|update|upgrade|secure|sync|synchroni[sz]e|restore|migrate|merge|re-?activate|protect) (your|my) (\w+ )?wallets?\b|\bunverified wallets?\b|\b(enter|confirm|verify|provide|submit) your (\d\d.word |secret )?(seed|recovery) phrase|\bwallet (verification|suspension)|\bcomplete (your |the )?kyc'
    - 'wallet (zu )?(verifizieren|aktualisieren)|(vérifie[rz]|connecte[rz]) votre portefeuille|(verifique|conecte) su (billetera|monedero)|(verifique|atualize) (a )?sua carteira'
    - '\b(wallet|assets) (will be|has been|have been|may be) (suspended|frozen|restricted|blocked|lost)|\b(seed|recovery) phrase (verification|validation)|\bconnect (their|a|your) (web3 )?wallet'
  hit: [Verify your wallet today, Enter your recovery phrase]
  miss: I left my wallet at home

LURE_FREE_COINS:
  points: 1.8
  description: Offers free tokens, or says that coins are waiting to be withdrawn
  body:
    - '\bclaim (your |my |free |the )*(\$?\w+ )?(tokens?|airdrop|nfts?|allocation)\b|\b(exclusive|token|nft) airdrop|\bairdrop (is live|of|event|campaign)|\btoken (allocation|redistribution|giveaway)'
    - '\b(you have|you.{1,3}ve|balance( is|:)?) (received |mined |earned )?[0-9.,]+ ?(btc|bitcoins?|eth|usdt)\b|\b(bitcoin|cloud) mining (account|balance)|\bwithdraw your (funds|bitcoins?|btc|earnings|profit)'
    - '\bclaim (your |my )?\$[a-z]{2,6}\b|\b(eligible|selected|whitelisted) for (the|an|our) (\S+ )?airdrop|\bfree (nft )?mint\b|\b(staking|token) rewards? (is|are) (ready|waiting|live)|\bunclaimed (tokens|crypto|bitcoin|btc)'
  hit: [Claim your free tokens, You have received 1.2 BTC]
  miss: The access token has expired

# Business mail fraud.

LURE_GIFT_CARDS:
  points: 1.8
  description: Asks the reader to buy gift cards
  body:
    - '\b(need|want|like) you to (\w+ ){0,3}(buy|get|purchase|pick up) .{0,40}gift ?cards?|\b(can|could) you (\w+ ){0,3}(buy|get|purchase|pick up) .{0,40}gift ?cards?|\bscratch (off )?the (back|card|silver)'
    - '(gutscheinkarten|geschenkkarten|guthabenkarten) (für mich )?(kaufen|besorgen)|(m.acheter|me procurer) (des|quelques) (cartes|coupons|recharges)|(comprarme|compres|compre) (unas|algunas) tarjetas de regalo|(comprarmi|acquistarmi) (delle|alcune) carte regalo|(cadeaukaarten|cadeaubonnen) voor (mij|me) (te )?kopen|comprar (uns|alguns) (cartões|vales).presente'
  hit: I need you to buy five Apple gift cards
  miss: Buy a gift card for Mother's Day

LURE_QUIET_FAVOUR:
  points: 1.0
  description: Asks for a quick, discreet task or a private number
  body:
    - '\b(task|errand|request|favou?r)\b.{0,30}\b(discreet|discrete|confidential)ly|\b(send|give|drop|share|re-?confirm|provide)( me)?( with)? your (personal |private |available )?(cell|mobile|whatsapp)( phone)? (number|#)|\bi(.{1,3}m| am) (currently )?in a meeting.{0,40}(can.{1,3}t|cannot|no) (talk|call|take)|\bare you (available|at your desk)\b.{0,40}\b(task|favou?r|urgent)'
    - '\bdo you (order|shop) (from|on|with) amazon|\bneed a favou?r from you|bin (gerade )?in einer (besprechung|sitzung) und kann nicht|(suis|actuellement) en réunion et ne peux|besoin de (ton|votre) aide (en toute )?discr|estoy en una reunión y no puedo|sono in riunione e non posso|zit in een vergadering en kan niet|estou (numa|em uma) reunião e não posso'
  hit: Are you available? I have an urgent task.
  miss: Are you available for lunch?

LURE_NEW_BANK_DETAILS:
  points: 1.2
  description: Says that payments or wages should go to a new account
  body:
    - '\b(change|update|switch) (of |in )?(my|our) (direct deposit|dd |bank(ing)? (details|account|information)|payroll (details|information|account))|\bour bank(ing)? (details|account|information) (has|have) (been )?(changed|updated)'
    - '(neue|geänderte) bankverbindung|changement de (rib|coordonnées bancaires)|cambio de cuenta bancaria|nuove coordinate bancarie|nieuw rekeningnummer|zmiana numeru (konta|rachunku)'
  hit: I want to change my direct deposit
  miss: Our bank is closed on Monday
