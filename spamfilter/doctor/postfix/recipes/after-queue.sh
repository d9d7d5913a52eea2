per_site=$(postconf -n smtp_tls_per_site)
postconf -M "scan/unix=scan unix - - n - 10 smtp \
  -o smtp_send_xforward_command=yes -o disable_mime_output_conversion=yes \
  -o smtp_line_length_limit=0 -o smtp_generic_maps= -o smtp_quote_rfc821_envelope=yes \
  -o smtp_header_checks= -o smtp_mime_header_checks= -o smtp_nested_header_checks= \
  -o smtp_body_checks= -o smtp_reply_filter= -o smtp_delivery_status_filter= \
  -o smtp_tls_security_level=none -o smtp_tls_wrappermode=no -o smtp_tls_policy_maps= \
  ${per_site:+-o smtp_tls_per_site= } -o smtp_sasl_auth_enable=no -o smtp_fallback_relay= \
  -o smtp_bind_address=0.0.0.0 -o smtp_bind_address6=:: -o smtp_data_done_timeout=600s \
  -o smtp_always_send_ehlo=yes -o smtp_never_send_ehlo=no \
  -o smtp_discard_ehlo_keywords= -o smtp_discard_ehlo_keyword_address_maps="
kept=$(postconf -Ph 127.0.0.1:10026/inet/mx_override_options)
postconf -P "smtp/inet/content_filter=scan:[127.0.0.1]:10025" \
  "smtp/inet/receive_override_options=no_address_mappings${kept:+,$kept}" \
  '127.0.0.1:10026/inet/receive_override_options=no_unknown_recipient_checks,no_header_body_checks,no_milters,$mx_override_options'
postconf scan_destination_rate_delay=0s scan_transport_rate_delay=0s \
  scan_destination_concurrency_limit=20 scan_destination_recipient_limit=1
if postfix status; then
  echo "Reloading Postfix."
  postfix reload
fi
