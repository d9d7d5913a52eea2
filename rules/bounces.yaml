# Bounces. scan.py also scores the message that one returns, by itself.

BOUNCE_MESSAGE:
  points: 0.001
  description: A mail system's report that a message was not delivered
  when: >
    (__BOUNCE or (__FROM_MAIL_SYSTEM and (__REPORT_TYPE or __TELLS_OF_FAILURE))) and not
    __OTHER_REPORT
  fixed: true
  hit:
    - from: MAILER-DAEMON@example.org
      subject: Undelivered Mail Returned to Sender
      body: '<ann@example.org>: 550 5.1.1 User unknown'
  miss: [{subject: Your parcel was returned, body: We could not deliver it.}]

__OTHER_REPORT:
  header: {content-type: 'report-type="?(feedback-report|disposition-notification)'}
