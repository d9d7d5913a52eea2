# Call-back: a false receipt, and a number to ring to cancel it.

__PHONE_NUMBER:
  body:
    - '(\(\d{3}\)|\b\d{3})[ .–—~_-]{1,3}\d{3}[ .–—~_-]{1,3}\d{4}\b|\+ ?1[ (.-]{0,3}[2-9]\d\d[ ).-]{0,3}\d{3}[ .-]{0,3}\d{4}\b'
    - '(\+ ?[2-9]\d{1,2}|\b0[1-9]\d{0,3})[ .-]\(?\d{1,4}\)?[ .-]?\d{2,4}[ .-]?\d{2,4}[ .-]?\d\d|\b1?8(00|33|44|55|66|77|88)\d{7}\b'

__CHARGE:
  body:
    - '\b(has been|will be|was|is being|been) (successfully |automatically |auto.?)?(charged|debited|deducted|renewed|auto.?paid|taken out)|\bauto.?(renew|debit)|\b(subscription|membership) renewal|\bsuccessfully renewed|\brenews? automatically'
    - '\b(total|amount)( amount)?( paid| charged| due)? ?: ?(usd ?|\$ ?)[\d,]{3}|\b(order|charge|payment|purchase) (of|for|worth) (usd ?|\$ ?)[\d,]{3}'
    - '\bwill renew\b|(wurde|wird) (automatisch )?(verlängert|abgebucht|belastet)|(a été|sera) (automatiquement )?(renouvelé|débité|prélevé)|(ha sido|será|se ha) (renovad|cobrad|cargad)|(è stato|verrà) (rinnovat|addebitat)|(foi|será) (renovad|debitad|cobrad)|(is|wordt) (automatisch )?(verlengd|afgeschreven)'

__RING_TO_CANCEL:
  body:
    - '\b(did ?n.{1,3}t|did not|do not|don.{1,3}t|have not) (authori[sz]e|make|recogni[sz]e|approve|place|initiate) (this|the)|\b(not|wasn.{1,3}t) (made|authori[sz]ed|done|placed) by you'
    - '\b(to cancel|cancellation|to dispute|for a refund|to stop (this|the))\b.{0,60}\b(call|reach|contact|helpline|help ?desk|toll.?free)|\b(call|reach|contact)\b.{0,60}\b(to cancel|to dispute|for a refund)'
    - 'nicht (autorisiert|veranlasst|getätigt) haben|pas à l.origine de (cet|ce)|appele[rz].{0,40}pour annuler|si (usted )?no (autorizó|reconoce|realizó)|(llame|ligue).{0,40}para cancelar|non (hai|ha) autorizzato|não (reconhece|autorizou)|niet (heeft|hebt) geautoriseerd'

__HUNDREDS:
  body:
    - '(\$|\busd) ?(\d,?)?\d{3}\.\d\d\b|\b\d{3}\.\d\d ?usd\b'
    - '\d{3}[.,]\d\d ?(€|eur\b)|(€|£) ?\d{3}[.,]\d\d'

__CALLBACK_GOODS:
  body: '\b(geek ?squad|n[o0]rt[o0]n|life ?lock|mcafee|pay ?pal|bit.?coin|btc|coinbase|webroot|(windows|microsoft) (defender|365))\b'

CALLBACK_RECEIPT:
  points: 2.2
  description: A receipt for a well-known product, from someone else, with a number to ring
  when: >
    __CALLBACK_GOODS and __PHONE_NUMBER and (__CHARGE or (__RECEIPT_SUBJECT and __HUNDREDS and not
    __ROLE_ADDRESS and (__HELP_LINE or TO_UNDISCLOSED or formatting:attached_calendar))) and not
    header:sender_is_brand and not formatting:link_to_sender
  hit: ['Your Norton plan has been renewed. Questions: (202) 555-0143']
  miss:
    - {body: 'Your Norton plan has been renewed. Questions: (202) 555-0143', from: a@norton.com}
    - {body: 'Your PayPal account was charged. Shop: (202) 555-0143', url: 'https://example.org/'}

CALLBACK_TO_CANCEL:
  points: 1.5
  description: Says to ring a number to cancel a charge
  when: >
    __RING_TO_CANCEL and __PHONE_NUMBER and (__CHARGE or __CALLBACK_GOODS) and not
    header:sender_is_brand and not formatting:link_to_sender and not __WELL_KEPT
  hit: ['You will be charged today. To cancel, call 202-555-0143']
  miss: [To cancel your table call 202-555-0143]

CALLBACK_FROM_A_STRANGER:
  points: 1.2
  description: A person's receipt that gives a help line, or a name that does not fit the address
  when: CALLBACK_FROM_A_PERSON and (header:name_unrelated or __HELP_LINE)
  hit: [{body: 'You will be charged. To cancel, call 202-555-0143', from: Ann Lee <kq7@example.org>}]
  miss: [{body: 'You will be charged. To cancel, call 202-555-0143', from: Ann <ann@example.org>}]

CALLBACK_IN_ATTACHMENT:
  points: 3.0
  description: A line about a payment, a help line and an attached receipt, from no shop
  when: >
    __RECEIPT_SUBJECT and __PHONE_NUMBER and __HELP_LINE and body:short and formatting:link_none and
    (formatting:attached_document or formatting:attached_image) and not __ROLE_ADDRESS and not
    formatting:file_text
  hit: [{subject: Your order, body: 'Help line: 202-555-0143', attachment: a.pdf}]
  miss: [{subject: Your order, body: 'Ann, 202-555-0143', attachment: a.pdf}]

__HELP_LINE:
  body: '\b(help ?(line|desk)|hotline|toll.free|(phone|customer|billing) (support|care|service))\b'

__RECEIPT_SUBJECT:
  header:
    subject: '\b(invoice|receipt|order|payment|purchase|transaction|subscription|renewal|billing|bill|rechnung|zahlung|bestellung|facture|paiement|prélèvement|commande|factura|pago|pedido|fattura|pagamento|factuur)\b'

__SUBJECT_CODE:
  case: true
  header: {subject: '\b([A-Z]{2,}-?\d{4,}[A-Z0-9]*|\d{4,}-?[A-Z]{2,})\b'}

CALLBACK_IN_SELLERS_NOTE:
  points: 4.0
  description: A payment service's own notice, whose note from the seller says to ring and cancel
  body: '\b(note (from|to) (the )?(seller|customer|recipient|billing)|seller note|message from (the )?(seller|merchant))'
  when: __PHONE_NUMBER and __RING_TO_CANCEL and __HUNDREDS and __CALLBACK_GOODS
  hit: ['Note from seller: $699.00 in Bitcoin. To cancel, call 202-555-0143']
  miss: ['Note from seller: thanks for the $699.00. Ann, 202-555-0143']

CALLBACK_FROM_A_PERSON:
  points: 1.8
  description: A shop's receipt, sent from a private mailbox or as a calendar invitation
  when: >
    (CALLBACK_RECEIPT or CALLBACK_TO_CANCEL) and (header:sender_free_mail or TO_UNDISCLOSED
    or formatting:attached_calendar or not __ROLE_ADDRESS) and not __OWN_PAPERWORK
  hit: [{body: 'You will be charged. To cancel, call 202-555-0143', from: example@gmail.com}]
  miss: [{body: 'You will be charged. To cancel, call 202-555-0143', from: billing@example.org}]

__ROLE_ADDRESS:
  header:
    from.address: '^[^@]*(reply|billing|support|service|info|order|sales|account|notif|alert|receipt|invoice|help|hello|team|shop|store|pay|contact|office|member|care)'

RECEIPT_ONLY_ATTACHED:
  points: 2.5
  description: A receipt from a free mailbox whose whole content is in an attachment
  when: >
    __RECEIPT_SUBJECT and header:sender_free_mail and (body:short or body:empty) and
    (formatting:attached_document or formatting:attached_image) and (header:name_unrelated or
    FROM_MAILBOX_RUN_ON or FROM_RANDOM_PARTS or TO_UNDISCLOSED or __MAILBOX_BY_THE_DOZEN or
    __SUBJECT_CODE) and not __PASSED_ON
  hit: [{from: Ann Lee <xk8812@gmail.com>, subject: Your order, attachment: 8812.pdf}]
  miss: [{from: Ann Lee <ann.lee.example@gmail.com>, subject: Invoice, attachment: march.pdf}]

RECEIPT_FROM_MADE_MAILBOX:
  points: 2.0
  description: That receipt has a made-up number, and its mailbox was opened by a program
  when: >
    RECEIPT_ONLY_ATTACHED and at least 2 of (__SUBJECT_CODE, TO_UNDISCLOSED, header:name_unrelated,
    __MAILBOX_BY_THE_DOZEN or FROM_RANDOM_PARTS or FROM_MAILBOX_RUN_ON)
  hit: [{from: Ann Lee <xk8812@gmail.com>, subject: Your order KX88123, attachment: 8812.pdf}]
  miss: [{from: Ann Lee <xk8812@gmail.com>, subject: Your order, attachment: 8812.pdf}]
