# Milters get the message on port 10026. Tell them the originating client, and whether it logged in.
printf '%s\n' >"$(postconf -h config_directory)/spamfilter.xclient" \
  '/^XFORWARD (NAME=[^ ]+ ADDR=[^ ]+).* SOURCE=LOCAL/ XCLIENT $1 HELO=unknown PROTO=ESMTP LOGIN=user' \
  '/^XFORWARD (NAME=[^ ]+ ADDR=[^ ]+).* (HELO=[!-~]{1,255})( |$)/ XCLIENT $1 $2 PROTO=ESMTP' \
  '/^XFORWARD (NAME=[^ ]+ ADDR=[^ ]+)/ XCLIENT $1 HELO=unknown PROTO=ESMTP'
postconf -P '127.0.0.1:10026/inet/smtpd_command_filter=regexp:$config_directory/spamfilter.xclient' \
  127.0.0.1:10026/inet/smtpd_authorized_xclient_hosts=static:all \
  127.0.0.1:10026/inet/mynetworks=static:all 127.0.0.1:10026/inet/smtpd_forbid_unauth_pipelining=no \
  '127.0.0.1:10026/inet/local_header_rewrite_clients=inline:{127.0.0.1=yes,::1=yes}'
kept=$(postconf -Ph 127.0.0.1:10026/inet/mx_override_options)
postconf -P smtp/inet/smtpd_proxy_filter=127.0.0.1:10025 smtp/inet/smtpd_proxy_options=speed_adjust \
  smtp/inet/local_header_rewrite_clients=permit_sasl_authenticated \
  "smtp/inet/receive_override_options=no_milters${kept:+,$kept}"
if postfix status; then
  echo "Reloading Postfix."
  postfix reload
fi
