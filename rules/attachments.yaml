# Attached files, by name and first bytes. files.yaml has the rules for what they hold.

ATTACH_PROGRAM:
  points: 3.0
  description: A Windows program, shortcut or script is attached
  feature: [formatting:attached_program, formatting:attached_script]
  hit: [{attachment: invoice.exe}, {attachment: scan.vbs}]
  miss: [{attachment: invoice.pdf}, {attachment: build.sh}, {attachment: www.example.com}]

ATTACH_JAVASCRIPT:
  points: 1.5
  description: A JavaScript file is attached, which Windows runs on a click
  when: formatting:attached_javascript and not __CONVERSATION
  hit: [{attachment: order.js}]
  miss: [{attachment: order.json}]

ATTACH_DISK_IMAGE:
  points: 3.0
  description: A disk image is attached, which gets its contents past Windows' warnings
  feature: formatting:attached_disk_image
  hit: [{attachment: order.iso}]
  miss: [{attachment: iso-9001.pdf}]

ATTACH_MACRO:
  points: 1.5
  description: An Office file that has or can hold macros is attached
  feature: [formatting:attached_macro, formatting:file_macro]
  hit: [{attachment: order.xlsm}]
  miss: [{attachment: order.xlsx}]

ATTACH_WEB_PAGE:
  points: 1.8
  description: A web page or SVG file is attached, which can hold a sign-in form
  when: (formatting:attached_page or formatting:attached_svg) and __FIRST_HAND and not __INTERNAL
  hit: [{attachment: remittance.html}, {attachment: voicemail.svg}]
  miss: [{attachment: remittance.pdf}]

ATTACH_ODD_ARCHIVE:
  points: 2.0
  description: An archive of a kind that people no longer use is attached
  feature: formatting:attached_odd_archive
  hit: [{attachment: order.arj}]
  miss: [{attachment: photos.zip}]

ATTACH_PAPERWORK_PACKED:
  points: 2.0
  description: A supposed invoice or order comes as an archive, page or program
  attachment:
    - '(invoice|payment|remittance|receipt|purchase|quot(e|ation)|rfq|swift|shipping|awb|statement|rechnung|factur|fattur|faktur|pedido|boleto|comprovante|voicemail|order|inquiry|enquiry)[^/]*\.(rar|7z|ace|arj|lzh|cab|z|iso|img|s?html?|svg|js|vbs|exe|bat|lnk)$'
    - '[._ ](pdf|docx?|xlsx?)\.(rar|7z|ace|arj|lzh|cab|z)$'
  when: not __CONVERSATION
  hit: [Purchase Order 12.rar, scan_pdf.7z]
  miss: [Purchase Order 12.pdf, photos.rar]

ATTACH_DOUBLE_EXTENSION:
  points: 2.5
  description: A file that runs is named like a document
  feature: [formatting:attachment_double_extension, formatting:attachment_reversed_name]
  hit: [{attachment: scan.pdf.exe}, {attachment: a.zip/photo.jpg.scr}]
  miss: [{attachment: source.tar.gz}, {attachment: letter.docx.pdf}]

ATTACH_WRONG_TYPE:
  points: 3.0
  description: A supposed document or picture is really a program or archive
  feature: formatting:attachment_wrong_type
  hit:
    - message: "Content-Type: application/pdf; name=a.pdf\nContent-Transfer-Encoding: base64\n\nTVqQAAMAAAAEAAAA\n"
  miss: [{attachment: a.pdf}]

ATTACH_NAMED_FOR_YOU:
  points: 1.3
  description: An attachment is named after the recipient's address
  feature: formatting:attachment_names_recipient
  hit: [{attachment: Payroll reader@example.net.pdf}]
  miss: [{attachment: Payroll.pdf}]

ZIP_HOLDS_PROGRAM:
  points: 3.2
  description: A zip holds a program, script or disk image and little else
  feature: formatting:zip_holds_program
  hit: [{attachment: scan.zip/scan.js}]
  miss: [{attachment: scan.zip/scan.pdf}]

ZIP_HOLDS_WRAPPER:
  points: 1.3
  description: A zip holds only a web page or another archive
  feature: [formatting:zip_holds_page, formatting:zip_holds_archive]
  hit: [{attachment: scan.zip/scan.html}, {attachment: scan.zip/inner.rar}]
  miss: [{attachment: scan.zip/scan.pdf}]

__GIVES_PASSWORD:
  body: '\b(password|passwort|kennwort|contraseña|senha|mot de passe|wachtwoord|hasło|пароль)( is| ist| es)? ?[:-] ?\S'

ZIP_LOCKED_WITH_KEY:
  points: 2.5
  description: A locked zip comes with its password, so the lock only keeps scanners out
  when: formatting:zip_encrypted and __GIVES_PASSWORD
  hit: [{body: 'Password: 1234', signs: ['formatting:zip_encrypted']}]
  miss: [{body: I will ring you with the key, signs: ['formatting:zip_encrypted']}]
