# Lures for passwords and card numbers. Real services write the same sentences, so a lure is worth
# little by itself: combinations.yaml adds the weight when the sender or the links are false.
# Patterns run in the order English, German, French, Spanish, Italian, Portuguese, Dutch, Polish,
# Nordic, then others.

LURE_VERIFY_ACCOUNT:
  points: 0.6
  description: Asks to confirm an account or identity
  body:
    - '\b(verify|validate|re-?validate|re-?confirm|confirm|re-?activate|restore|unlock|authenticate) (your|ur) (\w+ )?(account|identity|mailbox|information|details|credentials|ownership|access)\b'
    - '\bupdate your (account|mailbox|records) (now|immediately|information|details|to)\b|\b(account|identity) verification (is )?(required|needed)'
    - '(bestätigen|verifizieren|aktualisieren|reaktivieren) sie (bitte |jetzt |umgehend )?ihre? (konto|daten|identität|angaben|zugang|kontodaten)|ihre (daten|identität|angaben) (zu )?(bestätigen|aktualisieren|verifizieren)|datenabgleich|(push|photo|secure)-?(tan|go).{0,30}(läuft|abgelaufen|aktualisier|erneuer)'
    - '(confirme[rz]|vérifie[rz]|valide[rz]|réactive[rz]|mett(re|ez) à jour) (votre (compte|identité)|vos (informations|coordonnées|données))'
    - '(verifi(que|car|ca)|confirm(e|ar|a)|actuali(ce|zar|za)|valid(e|ar)|reactiv(e|ar)) (su|tu)s? (cuenta|identidad|datos|información)'
    - '(verifica|conferma|aggiorna|riattiva)(re)? (il tuo (account|conto)|la tua identità|i (tuoi|suoi|propri) dati)'
    - '(atuali[zs](e|ar)|confirm(e|ar)|valid(e|ar)|verifi(que|car)|regulari[zs](e|ar)) (já |agora )?(a |os |o )?s(ua|eus?) (conta|dados|cadastro|identidade|cpf|situação)|atualização cadastral|recadastramento'
    - '(verifieer|bevestig|heractiveer|controleer) (uw|je) (account|gegevens|identiteit|rekening)|(uw|je) (gegevens|identiteit|account) (te verifiëren|te bevestigen|bij te werken)'
    - '(zweryfikuj|potwierdź|zaktualizuj) (swoje|swoją) (konto|dane|tożsamość)'
    - '(verifiera|bekräfta|uppdatera|bekræft|opdater|bekreft|oppdater) (ditt|din|dina|dine) (konto|identitet|uppgifter|oplysninger|opplysninger)|(vahvista|päivitä) (tilisi|tietosi|henkilöllisyytesi)'
    - '(подтвердите|обновите) (свою |вашу |свои |ваши )?(учетную запись|учётную запись|данные|личность)'
    - '本人確認|ご利用確認|(アカウント|お客様|登録)情報[をの](更新|確認)|(验证|驗證|确认|升级)您的(帐户|账户|帳戶|邮箱|身份)'
  hit:
    - Please verify your account
    - Bestätigen Sie jetzt Ihre Daten
    - Veuillez confirmer vos informations
    - Verifique su cuenta
    - Aggiorna i tuoi dati
    - Atualize seus dados
    - Bevestig uw gegevens
    - Zweryfikuj swoje konto
    - Bekräfta dina uppgifter
    - Подтвердите ваши данные
    - ご本人確認のお願い
    - 请验证您的账户
  miss: [Your account statement is ready, Can you confirm your attendance?]

LURE_ACCOUNT_THREAT:
  points: 0.8
  description: Says that an account is locked or about to be closed
  body:
    - '\b(account|mailbox|access|card|wallet|membership|subscription|profile|page|service)s? (has been|have been|will be|is|was|may be|is being|would be) (temporarily |permanently |now |automatically )?(suspended|locked|blocked|disabled|deactivated|de-activated|restricted|limited|terminated|closed|deleted|removed|frozen|on hold|shut ?down)\b'
    - '\bwe(.{1,3}ve| have)?[ _](temporarily )?(suspended|locked|blocked|limited|restricted|disabled)[ _]your[ _]|\b(avoid|prevent) (\w+ )?(suspension|deactivation|termination|closure|losing access|being blocked)|\baccount (suspension|deactivation|termination|suspended|locked)\b'
    - '(konto|zugang|karte|postfach) (wurde|wird|ist) (\S+ ){0,2}(gesperrt|eingeschränkt|deaktiviert|gelöscht)|kontosperr|sperrung (ihres|zu vermeiden)'
    - '(compte|accès|carte|abonnement) (a été|sera|est) (\S+ )?(suspendu|bloqué|désactivé|restreint|supprimé|clôturé)|suspension de votre'
    - '(cuenta|tarjeta|acceso) (ha sido|será|está|fue) (\S+ )?(suspendid|bloquead|desactivad|restringid|cancelad|eliminad)'
    - '(account|conto|carta|accesso) (è stat[oa]|sarà|verrà) (\S+ )?(sospes|bloccat|disattivat|limitat)'
    - '(conta|cartão|acesso|cpf|cnh|chave pix) (foi|será|está|poderá ser) (\S+ )?(suspens|bloquead|desativad|cancelad|irregular)|evit(e|ar) (o |a )?(bloqueio|suspensão|cancelamento)|suspensão d[ae] (sua )?(cnh|conta)'
    - '(account|rekening|betaalpas|kaart|toegang) (is|wordt|zal worden) (\S+ )?(geblokkeerd|opgeschort|beperkt|gedeactiveerd|verwijderd)'
    - '(konto|dostęp|karta) zosta\S+ (\S+ )?(zablokowan|zawieszon|usunięt)'
    - '(konto|kort) (har|er|är|vil bli|vil blive|kommer att) (\S+ )?(spärra|låst|avstäng|sperret|spærret|suspender|blokeret)|tilisi (on )?(lukittu|jäädytetty|suljetaan)'
    - '(аккаунт|запись|карта|ящик) (будет |была? )?(заблокирован|удален|приостановлен)'
    - '利用[をが]?(一部|一時的に|一時)?(制限|停止)|アカウント[がはを].{0,15}(停止|ロック|制限|凍結)|(帐户|账户|帳戶|邮箱|帐号|账号).{0,12}(冻结|暂停|停用|关闭|锁定|注销)'
    - '계정.{0,24}(정지|차단|잠금|제한)|hesabınız (askıya|kapatıl|bloke)|účet (byl|bude) (zablokován|pozastaven)|contul .{0,20}(suspendat|blocat)|fiókj\S+ .{0,20}(felfüggeszt|zárol)|λογαριασμός σας .{0,40}(ανασταλ|κλειδ)'
  hit:
    - Your account has been temporarily suspended
    - Ihr Konto wurde vorübergehend gesperrt
    - Votre compte sera suspendu
    - Su cuenta ha sido bloqueada
    - Il tuo conto è stato sospeso
    - Sua conta será bloqueada
    - Uw rekening wordt geblokkeerd
    - Twoje konto zostanie zablokowane
    - Ditt konto har spärrats
    - Ваш аккаунт будет заблокирован
    - カードのご利用を一部制限しました
  miss: [Your account has been created, The road will be closed]

LURE_UNUSUAL_ACTIVITY:
  points: 0.5
  description: Warns of a strange sign-in or payment
  body:
    - '\b(unusual|suspicious|unauthori[sz]ed|irregular|unrecogni[sz]ed)[ .](sign.?in|log.?in|activit|transaction|attempt|purchase)|\b(someone|a user from .{1,30}) (tried to|just|has) (log|sign|access)'
    - '(ungewöhnliche|verdächtige)n? (aktivität|anmeld|transaktion)|activités? (inhabituelle|suspecte)|connexion (inhabituelle|suspecte)'
    - 'actividad (inusual|sospechosa)|attività (insolit|sospett|anomal)|accesso anomalo|(atividade|acesso|compra) (suspeit|incomum|não reconhecid)'
    - '(verdachte|ongebruikelijke) (activiteit|inlog)|(podejrzan|nietypow)\S+ (aktywnoś|logowani)|(ovanlig|misstänkt|mistenkelig|mistænkelig|usædvanlig|uvanlig) aktivitet'
    - 'подозрительн\S+ (активность|вход)|不正(利用|アクセス|なログイン)|異常な(ログイン|活動)|异常(登录|活动)'
  hit: [We saw an unusual sign-in, Verdächtige Aktivität erkannt, Actividad inusual]
  miss: What an unusual name

LURE_MAILBOX:
  points: 1.2
  description: Says that a mailbox is full, is holding mail back or needs an upgrade
  body:
    - '\byour (e-?mail|mail ?box|webmail|inbox)( account| storage| quota)? (is|has) (almost |nearly |now )?(full|exceeded|reached|run out|out of|due for|outdated)'
    - '\b(pending|undelivered|held|withheld|delayed|blocked|unreceived) (incoming )(e-?mails|mails|messages)|\byou have \(?\d+\)? (new )?(pending|undelivered|held|incoming|failed|suspended) (e-?mail|mail|message)|\bincoming (e-?mails|mails|messages) (are|were|have been|will be) (\w+ )?(pending|held|blocked|on hold|rejected|suspended|delayed)'
    - '\b(upgrade|validate|re-?validate|migrate|re-?activate|increase) your (e-?mail|mail ?box|webmail)( account| quota| storage| now|\.)|\b(release|retrieve|recover) (all |your |the )?(pending|held|undelivered|delayed) (e-?mails|mails|messages)|\bkeep your (e-?mail|mail ?box|account) active|\b(old|older) version of (our |your )?(web)?mail'
    - 'ihr (e-mail-)?postfach (ist (fast )?voll|hat das)|votre bo[iî]te (aux lettres|mail|de réception|e-?mail) (est (presque )?pleine|a (atteint|dépassé))|su buzón (está (casi )?lleno|ha (superado|excedido))'
    - 'casella (di posta |e-?mail )?(è (quasi )?piena|ha superato)|sua caixa (de correio|postal|de e-?mail) (está (quase )?cheia|excedeu|atingiu)|(uw|je) (mailbox|postvak) is (bijna )?vol'
    - 'skrzynka (pocztowa )?(jest (prawie )?pełna|przekroczyła)|din (brevlåda|postkasse) (är|er) (nästan |nesten |næsten )?ful|ваш почтовый ящик (переполнен|заполнен)|邮箱.{0,12}(已满|升级|备案|迁移|容量不足)'
    - '\b(mail ?box|webmail|e-?mail) (quota|size|storage) (limit |has )?(exceeded|is full|reached)|\bexceeded (its|the|your) (storage|quota|mail)|\b(unable|not be able) to (send (and|or) receive|receive new)|\b(messages|e-?mails) (held|pending|stuck) (on|in) (the|your|our) server'
  when: not __BOUNCE
  hit: [Your mailbox is almost full, You have 7 pending messages, Ihr Postfach ist voll]
  miss: Your email has been received

LURE_PASSWORD_EXPIRES:
  points: 0.8
  description: Says that a password is about to expire
  body:
    - '\bpassword( for \S+)? (is set to |will |is about to |has |is due to )?expire[sd]?\b|\bpassword expir(y|ation) (notice|notification|alert)'
    - '(passwort|kennwort) läuft .{0,20}ab\b|mot de passe (expire|a expiré|va expirer)|contraseña (caduca|expira|ha caducado|vence)|password (scade|è scaduta|scadrà)|senha (expira|expirou|vai expirar)'
    - 'wachtwoord (verloopt|is verlopen)|hasło (wygaśnie|wygasa|wygasło)|lösenord (går|löper) ut|(passord|adgangskode) (utløper|udløber)|срок действия (вашего )?пароля|密码.{0,9}(过期|到期)'
  hit: [Your password expires today, Ihr Passwort läuft heute ab]
  miss: The link to reset your password is valid for an hour

LURE_KEEP_PASSWORD:
  points: 2.2
  description: Offers to keep an expiring password, or asks for one by mail
  body:
    - '\b(keep|retain|continue with|continue using) (my |your |the )?(same|current|existing|old) (password|credentials)|\bkeep my password'
    - '\buser ?name ?:[ ._]*(e-?mail ?:[ ._]*)?password ?:[ ._]*(confirm|re-?type|date of|phone)'
    - '(aktuelles|gleiches) (passwort|kennwort) (bei)?behalten|(conserver|garder) (le même|mon) mot de passe|mantener (la misma|mi) contraseña|manter (a )?(mesma|minha) senha|保持(当前|相同的?)密码'
  hit: [Keep same password, 'Username: Password: Confirm password:']
  miss: Keep your password secret

LURE_PAYMENT_FAILED:
  points: 0.6
  description: Says that a payment failed and asks for card details
  body:
    - '\b(update|confirm|verify|add) your (payment|billing|card|credit card) (details|information|info|method)|\bpayment (method )?(has |was |is )?(failed|declined|expired|unsuccessful|rejected)|\b(unable|failed|could ?n.{1,3}t|could not) (to )?(process|renew|charge|validate|authori[sz]e) your|\btrouble with your (current )?billing'
    - '\byour (\w+ )?(subscription|membership|plan) (has |is about to |will )?(expired?|lapsed|ended)\b|\brenewal (has )?(failed|was not successful)|abonnement (ist abgelaufen|a expiré|is verlopen)|mitgliedschaft ist abgelaufen|suscripción ha (caducado|expirado)|abbonamento è scaduto|assinatura (expirou|venceu)'
    - '(zahlungs(daten|methode|informationen|art)) (zu )?aktualisieren|aktualisieren sie ihre zahlung|zahlung (ist )?fehlgeschlagen|paiement (a échoué|refusé|a été refusé)|à jour (vos|votre) (informations|moyen|mode) de paiement'
    - 'actuali\S+ (su|tu)s? (método|datos|información|forma) de pago|pago (rechazado|fallido)|pagamento (non riuscito|rifiutato|recusado|não aprovado)|aggiorna\S* .{0,12}(metodo|dati) di pagamento|atualiz\S+ .{0,12}(forma|dados) de pagamento'
    - 'betaling (is )?(mislukt|geweigerd)|betaalgegevens bij|płatność (nie powiodła|odrzucona)|betalning(en)? misslyckades|betaling(en)? (mislyktes|mislykkedes)|(uppdatera|oppdater|opdater) din\S* betal'
    - '支払い?(方法|情報)[をのにが].{0,12}(更新|問題|確認)|決済.{0,12}(失敗|できません)|未払い'
  hit: [Update your payment details, Zahlung fehlgeschlagen, Paiement refusé]
  miss: Thank you for your payment

LURE_STORAGE_FULL:
  points: 0.8
  description: Says that cloud storage is full
  body:
    - '\b(storage|cloud|icloud)( space| plan)? (is |has )?(almost |nearly |completely |\d+% )?(full\b|reached|limit (has been )?(reached|exceeded))|\brun out of (space|storage)|\brenew your i?cloud'
    - 'speicher(platz)? ist (fast )?voll|(stockage|espace) (i?cloud )?est (presque )?(plein|saturé)|almacenamiento (de icloud )?está (casi )?lleno|spazio (di archiviazione |icloud )(è )?(quasi )?(pieno|esaurito)|armazenamento (está )?(quase )?cheio|opslag(ruimte)? is (bijna )?vol|lagring\S* (är|er) ful'
  hit: [Your cloud storage is 97% full, Ihr Speicher ist voll]
  miss: Storage units to let

LURE_DATA_LOSS:
  points: 1.0
  description: Threatens to delete photos and files
  body:
    - '\b(photos|pictures|videos|files|data|backups)\W{1,3}(will|may|might|are about to)[ _]be[ _](permanently )?(deleted|removed|lost|erased)|\b(photos|videos|files|backups) are (scheduled|queued) for (permanent )?(deletion|removal)|\b(losing|lose) (all )?your (photos|files|data)\b'
    - '(fotos|videos|dateien) werden .{0,20}gelöscht|(photos|vidéos|fichiers) seront supprimé|(fotos|videos|archivos) serán eliminad|(foto|video) (verranno|saranno) (eliminat|cancellat)|(fotos|vídeos) serão (excluíd|apagad)|video.{0,3}s worden .{0,20}verwijderd'
  hit: [Your photos will be deleted, Ihre Fotos werden heute gelöscht]
  miss: Your photos are ready to collect

LURE_DEVICE_AT_RISK:
  points: 1.0
  description: Says that a device is infected or its antivirus has run out
  body:
    - '\b(your|all) (device|computer|pc|mac|phone)s? (is|are|may be|has been|could be) (now )?(infected|unprotected|at risk|vulnerable|exposed|no longer protected)|\b(antivirus|anti-virus|protection|mcafee|norton)( \w+)? (has )?(expired|expires today)|\(?\d+\)? (viruses|threats) (were |have been )?(found|detected)'
    - '(gerät|computer) ist (nicht mehr geschützt|infiziert|gefährdet|ungeschützt)|(virenschutz|antivirus)\S* .{0,20}(abgelaufen|a expiré|ha caducado|è scaduto|expirou|is verlopen)|(appareil|ordinateur) est infecté|(apparaat|computer) is (geïnfecteerd|niet meer beschermd)'
  hit: [Your device is infected, Your antivirus subscription has expired]
  miss: Your device is ready to collect

LURE_SHARED_DOCUMENT:
  points: 0.6
  description: Announces a shared document, fax or voice message
  body:
    - '\b(shared|sent you) (a |an |\d+ )?(new |secure |confidential |encrypted )*(document|file|fax|folder)s? (with you|via|using|for)|\byou(.{1,3}ve| have) (received |got )?(a |an |\(?\d+\)? )?(new |secure |encrypted |confidential |pending |important )+(document|fax|voice ?mail|voice message|file)'
    - '\b(view|review|open|access|download) (the |your )?(completed|shared|secure|encrypted|pending) (document|file|message)|\breview (and|&) sign\b|\b(new|missed) (voice ?mail|voice message|e?-?fax) (from|received|message)|\bfiles? (were |was )?sent (to you )?(via|using|through) wetransfer'
    - '(dokument|datei) (mit ihnen|für sie) (geteilt|freigegeben)|neue sprachnachricht|a partagé un (document|fichier)|nouveau message vocal|ha compartido un (documento|archivo)|ha condiviso un (documento|file)|compartilhou um (documento|arquivo)|assinatura (digital )?pendente|(document|bestand) met (u|je) gedeeld|udostępni\S+ (ci )?(dokument|plik)|har delat (ett dokument|en fil)'
    - '\b(shared|sent you) (a|an|\d+) (document|file)s?\b|\bnew voice ?(mail|message)\b|\bsecure (document|message) (is|has been|from)'
  hit: [Ann shared a document with you, You have a new voicemail]
  miss: The document is in the usual folder

LURE_PARCEL:
  points: 0.7
  description: Says that a parcel is held or could not be delivered
  body:
    - '\b(parcel|package|shipment|delivery|item) (is |was |has been |is still |is currently )?(on hold|held (at|in|by)|suspended|awaiting (payment|confirmation)|waiting for (delivery|your|confirmation)|pending delivery|could not be delivered|undeliverable)|\b(unable to|could ?n.{1,3}t|could not|tried to|attempted to|failed to) deliver your (parcel|package|shipment|item)|\b(re)?schedule (a |your )?(new |re-?)delivery|\b(incomplete|incorrect|invalid) (delivery|shipping) address|\bconfirm your (delivery|shipping) (address|details)'
    - '(paket|sendung|lieferung) (konnte nicht (zugestellt|geliefert)|wartet auf|wurde (zurückgehalten|ausgesetzt|angehalten))|zustellung (ist )?fehlgeschlagen|lieferadresse bestätigen|ausstehende (lieferung|zustellung)'
    - 'colis (est |a été )?(en attente|bloqué|suspendu|n.{1,3}a pas pu)|(reprogramme[rz]|replanifie[rz]) (la|votre) livraison'
    - '(paquete|envío) (está |ha sido )?(retenido|en espera|pendiente de|no (se )?(ha podido|pudo))|(pacco|spedizione) (è )?(in (attesa|giacenza|sospeso)|bloccat|trattenut)'
    - '(encomenda|pacote|objeto|pedido|entrega) (foi |está |se encontra )?(retid|taxad|bloquead|aguardando pagamento|suspens)|fiscalização aduaneira'
    - 'pakket(je)? (kon niet|wacht op|is (vastgehouden|tegengehouden))|(paczka|przesyłka) (została wstrzymana|oczekuje|nie może)|(paket|pakke)\S* (väntar|venter|kunde inte|kunne ikke)'
    - 'посылка (задержана|ожидает)|(荷物|商品).{0,30}(持ち帰り|配達できません|お届けできません)|再配達|包裹.{0,15}(无法|失败|滞留)'
  hit: [Your parcel is on hold, Ihr Paket konnte nicht zugestellt werden, Sua encomenda foi taxada]
  miss: Your parcel arrives today

LURE_SMALL_FEE:
  points: 1.0
  description: Asks for a customs, delivery or toll fee
  body:
    - '\b(pay|unpaid|outstanding|settle|non-payment of|confirm the payment)\b.{0,30}\b((customs|re-?delivery|shipping|delivery|clearance|handling) (fee|charge|dut|cost)|tolls?\b|[12][.,]\d\d ?(eur|usd|gbp|sgd|aud|chf|€))'
    - 'zoll(gebühr|kosten)|frais de (douane|dédouanement|réexpédition)|(tasas?|gastos|derechos) de aduana|(spese|dazi|tasse) (di sdoganamento|doganali)|taxa (de (importação|liberação|desembaraço)|alfandegária|aduaneira)|douanekosten|invoerrechten|(opłat\S+ celn|dopłat\S+ do (paczki|przesyłki))|t[uo]ll(avgift|gebyr)|toldgebyr|tullimaksu'
  hit: [Please pay the customs fee, Frais de douane impayés]
  miss: Delivery is free of charge

LURE_REFUND:
  points: 0.7
  description: Offers a tax refund or the return of a double payment
  body:
    - '\b(eligible|entitled) (for|to) (receive )?(a|an) (tax )?(refund|rebate)|\b(claim|request|receive) your (tax )?refund|\btax refund (of|is|notification)|\b(paid|charged|billed) twice\b|\b(accidental|an) over(charge|payment) on your|\brefund (is (available|pending|waiting)|processing failed)'
    - 'steuer(rück)?erstattung|rückerstattung (beantragen|steht|erhalten)|remboursement (d.{1,3}impôt|en attente|disponible|de [0-9])|(devolución|reembolso) de impuestos|reembolso (pendiente|disponible|disponível)|rimborso (fiscale|in sospeso|di €? ?\d)|restituição do imposto|valores a receber|belastingteruggave|zwrot podatku|skatteåterbäring|skatterefusjon|veronpalautu|还付|還付金|退税|补贴'
    - 'doppelt (belastet|bezahlt|abgebucht)|rückerstattung (verfügbar|anfordern)|erstattung anfordern|(débité|payée?) (deux fois|en double)|recht op een teruggave|tiene un reembolso'
  hit: [You are eligible for a tax refund, Ihre Steuererstattung]
  miss: We have refunded your order

LURE_SUMMONS:
  points: 0.9
  description: Threatens a fine, a summons or the loss of a page or domain
  body:
    - '\b(unpaid|outstanding) (traffic |parking )?(fine|penalty|ticket)|\b(arrest warrant|notice to appear)\b|\b(page|account|content) (has )?(violat\w+|goes against) (our |the )?(community|advertising|copyright|trademark)|\byour domain( name)?( \S+)? (will be|has been) (suspended|deleted|terminated)'
    - 'letzte mahnung|bußgeldbescheid|gerichtliche vorladung|amende (impayée|majorée)|convocation (judiciaire|en justice)|pédopornographi|multa (pendiente|no pagada|non pagata|de trânsito)|citación judicial|intimação|processo (judicial|trabalhista)|pendências? (no seu cpf|fisca|em seu)|openstaande (boete|schuld)|niezapłacony mandat'
  hit: [You have an unpaid parking fine, Amende impayée]
  miss: The weather is fine

LURE_POINTS_EXPIRE:
  points: 0.7
  description: Says that reward points are about to expire
  body:
    - '\b(points|rewards?|miles) (will |are about to |are set to |are )?expir(e|ing)\b|\bpoints before they expire'
    - 'punkte (verfallen|laufen)|points (expirent|arrivent à expiration)|puntos (caducan|expiran|están por)|punti (scadono|in scadenza)|(pontos|milhas).{0,40}(expira|a expirar|vence|vão expirar)|resgat(e|ar) (agora )?(os )?seus pontos|punten verlopen|(ポイント|マイル).{0,24}(有効期限|失効|加算)'
  hit: [Your points expire tomorrow, Seus pontos vão expirar hoje]
  miss: Three points to discuss

LURE_INVOICE:
  points: 0.4
  description: Points to an invoice, order or payment slip to be opened
  body:
    - '\b(find|see|view|check|open|confirm|review) (the |our )?attached (\w+ )?(invoice|purchase order|p\.?o\b|payment|remittance|swift|quot|order|receipt|slip)|\b(invoice|purchase order|payment (slip|copy|advice)|remittance( advice)?|swift copy) (is )?attached|\battached (is )?(our|your|the) (new )?(purchase order|invoice|payment)|\b(proforma|pro-forma) invoice|\brequest for quot|\bquote (us )?your best price'
    - '(anbei|im anhang) .{0,30}(rechnung|bestellung|zahlungs)|facture (impayée|en pièce jointe|ci-jointe)|(adjunt\S+|descargar) .{0,12}(factura|comprobante)|factura (pendiente|vencida)|fattura (allegata|in allegato|scaduta)|nota fiscal (eletr|dispon)|(boleto|fatura|comprovante) (em anexo|em atraso|vencid)|openstaande factuur|(w załączniku|w załączeniu) .{0,20}faktur|(bifogad|vedlagt) faktura'
    - '\b(kindly|please) (quote|send (us )?(your )?(best )?(quot|price))|\b(shipping documents|bill of lading|packing list|statement of account)\b|solicitud de cotizaci|orden de compra|demande de devis|bon de commande|richiesta d.offerta|(neue|unsere) bestellung|segue (a |o |em anexo)|\bnf-?e\b|询价|採購訂單|見積依頼'
  hit: [Please find attached our purchase order, Anbei die Rechnung]
  miss: We will invoice you next month

LURE_STAFF_NOTICE:
  points: 0.5
  description: Dangles a pay rise, a bonus or a staff list
  body: '\b(salary (increase|increment|adjustment|review)|payroll (update|adjustment)|(updated|revised|new) employee handbook|termination list|annual (leave|vacation) (plan|compliance)|bonus (distribution|letter|statement))\b'
  hit: See the revised employee handbook
  miss: The handbook is on the shelf

# Phrases miss a lure in new words. These parts take single words anywhere in a brief message.

__SOMETHING_OF_YOURS:
  body:
    - '\byour (\w+ ){0,2}(account|mailbox|e-?mail|password|subscription|membership|wallet|assets|funds|card|payment|billing|parcel|package|shipment|delivery|storage|files|photos|refund|domain|device|protection|licen[cs]e)'
    - '\b(ihre?|deine?|votre|vos|su|tu|tuo|tua|suo|seu|sua|uw|je|twoje|twoja|ditt|din) (konto|compte|cuenta|conto|conta|account|rekening|abonnement|abo|karte|carte|tarjeta|carta|cartão|paket|pakket|pakke|colis|paquete|pacco|encomenda|paczka|sendung|zahlung|paiement|pago|pagamento|betaling|zugang|accès|acceso|accesso|acesso|cadastro|cpf)'
    - 'アカウント|カード|お支払い|账户|帐户|邮箱|ваш\S* (аккаунт|счет|карт|почт)'
    - '\b(ihr|ihre[smn]?|votre|vos|sus?|seus?|sua|uw) (postfach|domain|daten|registrierung|dossier|données|informations|livraison|datos|envío|buzón|dados|pontos|cnh|fatura|gegevens|betaalpas)|hesabınız|kartınız|váš účet|tilisi|contul (dvs|tău)|fiókj|λογαριασμ|계정|حسابك|חשבון|お客様|会員'

__TROUBLE:
  body:
    - '\b(suspen|deactivat|terminat|restrict|expir|blocked|locked|disabled|declined|failed|failure|unable to|on hold|paused|interrupt|overdue|unpaid|compromised|at risk|lose (all|access|your)|deleted|deletion|returned to|mandatory|problem with|issue with)'
    - '(sperr|abgelaufen|läuft ab|fehlgeschlagen|eingeschränkt|bloqu|suspens|suspend|échou|caduc|sospes|blocca|scadut|geblokkeerd|verlopen|mislukt|zablok|wygas|spärr|sperret|irregular|pendente|pendência)'
    - '停止|制限|失効|過期|过期|异常|блокир'
    - 'askıya|kısıtlan|zablokován|lukittu|felfüggeszt|αναστ|정지|차단|تعليق|נחסם|無効|解約|未納|不正|冻结|停用'
    - '\b(exceeded|quota|unauthori[sz]ed|unusual|violat|discontinu|shut ?down|closure|outdated|undeliver|not be able to (send|receive|access))'

__REMEDY:
  body:
    - '\b(verify|confirm|update|upgrade|renew|validate|reactivate|restore|resolve|unlock|click (here|the|on|below)|log ?in|sign in|pay now)\b'
    - '(bestätig|aktualisier|verifizier|verlänger|klicken sie|cliquez|confirmez|renouvel|mettre à jour|haga clic|actuali[cz]|verifique|clicca|aggiorna|clique|regulariz|atualiz|klik (hier|op)|bevestig|kliknij|potwierd|klicka|bekräfta|klikk)'
    - '更新|ログイン|验证|点击|подтверд|перейдите'
    - 'doğrula|güncelle|ověř|vahvista|confirmați|erősítse|επιβεβ|확인|تحديث|עדכ|お手続き|ご確認|登录|complete el|remplissez|accedi|zaloguj'

LURE_TROUBLE_AND_REMEDY:
  points: 0.3
  description: Briefly tells of trouble with something of the reader's, and what to do about it
  when: __TROUBLE and __SOMETHING_OF_YOURS and __REMEDY and not body:long and not __BOUNCE
  hit: [There is a problem with your streaming membership. Sign in to put it right.]
  miss: [Your membership card is in the post. Sign in to see your benefits.]

__CLICK_TO_SIGN_IN:
  body:
    - '\b(click|tap|follow|use) (here|below|on the|the (link|button))\b.{0,40}\b(verify|confirm|update|validate|restore|activate|log ?in|sign.?in|release|retrieve|claim|upgrade)|\b(verify|validate|update|confirm|upgrade|renew|activate) (now|here|account|e-?mail)\b'
    - 'jetzt (bestätigen|verifizieren|aktualisieren|verlängern)|(confirmer|vérifier|mettre à jour) maintenant|(verificar|confirmar|actualizar) ahora|(verifica|conferma|aggiorna) ora|(resgatar|regularizar|atualizar|confirmar) agora|nu (bevestigen|verifiëren|bijwerken)'

__SCAN_CODE:
  body:
    - '\bscan (the|this) (qr|bar) ?code|qr-code (zu )?scannen|scannez (le|ce) (code )?qr|escanee el código'
    - '扫描二维码|扫码|escaneie o (qr|código)|scan de qr'

__NAMES_A_BRAND:
  body: '\b(netflix|paypal|amazon|icloud|apple id|microsoft (account|365)|office ?365|sharepoint|onedrive|docusign|wetransfer|metamask|coinbase|binance|trust wallet|mcafee|norton|spotify|disney\+|dhl|fedex|usps|correios|bradesco|livelo|sparkasse|wells fargo|american express|cpanel|roundcube|zimbra|outlook web)'

# A form to fill in by reply. No service asks for a password that way.
LURE_PASSWORD_BY_REPLY:
  points: 2.5
  description: Asks for a user name and password in the answer
  body: '\b(password|passwort|senha|contraseña|mot de passe) ?(: ?[._({\[]{2}|[._]{4}|: ?(confirm|re-?type|re-?enter|date of birth))|\b(send|reply with|provide) (us )?your (user ?name|e-?mail) and password|envie (o )?seu usuário e senha'
  when: __PHISHING_LURE
  hit: ['Your mailbox is full. Name: ...... Password: ......']
  miss: [Your mailbox is full. Sign in with your password.]

PRESSURE:
  points: 0.4
  description: Sets a deadline of hours, or calls itself a last warning
  body:
    - '\b(within|in the next|after|in) (the next )?(12|24|48|72) ?(hours|hrs|h)\b|\b(final|last) (warning|notice|reminder)\b|\b(immediate|urgent) (action|attention)|\baction (is )?required\b|\bfailure to (do so|comply|verify|update|respond|confirm)'
    - 'innerhalb (von |der nächsten )?(24|48|72) stunden|letzte (warnung|erinnerung)|handlungsbedarf|(sous|dans les) (24|48|72) ?h|dernier (avis|rappel|avertissement)|action requise'
    - '(en|de) (las próximas )?(24|48|72) horas|último aviso|acción requerida|entro (24|48|72) ore|ultimo avviso|em (até )?(24|48|72) ?h|ação (necessária|imediata)|expira(m|ndo)? hoje'
    - 'binnen (24|48|72) uur|laatste (waarschuwing|herinnering)|actie vereist|w ciągu (24|48|72) godzin|(inom|innen|inden for) (24|48|72) tim|в течение (24|48|72) час|(24|48|72)(時間以内|小时内)|【(重要|緊急|至急)'
  hit: [Reply within 24 hours, Letzte Warnung]
  miss: Open 24 hours a day

GREETING_NAMELESS:
  points: 0.4
  description: Greets a customer or user whose name it does not know
  body:
    - '\b(dear|hello|hi|attention|attn):? (valued |esteemed |our )?(customer|client|user|member|account (holder|owner|user)|(e-?mail|webmail|mailbox) (user|owner)|card ?holder|sir ?(/|or) ?madam?|sir/ma)\b'
    - 'sehr geehrter? (kunde|kundin|benutzer|nutzer)|lieber kunde|ch[eè]re?(\(e\))? (client|utilisateur|abonné)|estimad[oa](/a|\(a\))? (cliente|usuario)|gentile (cliente|utente)|(prezad|car)[oa] ?(\(a\))? (cliente|usuário|contribuinte)|(geachte|beste) (klant|gebruiker|relatie)|szanowny (kliencie|użytkowniku)|(kära|bäste|kjære|kære) kund|уважаемый (клиент|пользователь)|(尊敬|亲爱)的(用户|客户)'
  hit: [Dear valued customer, Gentile cliente]
  miss: Dear Ann

GREETING_BY_ADDRESS:
  points: 0.8
  description: Greets the reader by mail address
  body: '\b(dear|hello|hi|hallo|bonjour|hola|olá|ciao|attention|congratulations),? \(? ?[a-z0-9._+-]+@[a-z0-9-]+\.[a-z]'
  when: not formatting:link_to_sender and not __BOUNCE
  hit: Dear reader@example.net,
  miss: Dear Ann, write to help@example.org
