# The filter as a milter beside Postfix and Dovecot, which docker-mailserver provides.
# docs/containers.md explains it. Run: docker compose -f systemd/compose.yaml up -d
name: mail

services:
  mailserver:
    image: mailserver/docker-mailserver:latest
    hostname: mail.example.org
    ports: ["25:25", "465:465", "993:993"]
    restart: always
    stop_grace_period: 1m
    volumes: [mail:/var/mail, mail-state:/var/mail-state, mail-config:/tmp/docker-mailserver]
    configs: [{source: patches, target: /tmp/docker-mailserver/user-patches.sh}]

  spamfilter:
    build: {context: .., dockerfile: systemd/Containerfile}
    restart: always
    stop_grace_period: 75s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes: [spamfilter:/var/lib/spamfilter]
    environment:
      SPAMFILTER_SETTINGS: |
        smtp: {enabled: false}
        milter:
          listen: 0.0.0.0:11432  # not published, so only this project's containers reach it
          allow: [127.0.0.0/8, 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]
        policy: {skip_authenticated: true}

configs:
  patches:
    content: |
      postconf "smtpd_milters=$$(postconf -h smtpd_milters) {inet:spamfilter:11432, default_action=tempfail}"

volumes:
  mail:
  mail-config:
  mail-state:
  spamfilter:
