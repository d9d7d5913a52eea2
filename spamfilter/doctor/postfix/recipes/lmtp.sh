per_site=$(postconf -n lmtp_tls_per_site)
postconf -M "scan-lmtp/unix=scan-lmtp unix - - n - 10 lmtp \
  -o lmtp_send_xforward_command=yes -o lmtp_line_length_limit=0 \
  -o lmtp_generic_maps= -o lmtp_quote_rfc821_envelope=yes \
  -o lmtp_header_checks= -o lmtp_mime_header_checks= -o lmtp_nested_header_checks= \
  -o lmtp_body_checks= -o lmtp_reply_filter= -o lmtp_delivery_status_filter= \
  -o lmtp_tls_security_level=none -o lmtp_tls_wrappermode=no -o lmtp_tls_policy_maps= \
  ${per_site:+-o lmtp_tls_per_site= } -o lmtp_sasl_auth_enable=no -o lmtp_fallback_relay= \
  -o lmtp_bind_address=0.0.0.0 -o lmtp_bind_address6=:: -o lmtp_data_done_timeout=600s \
  -o lmtp_discard_lhlo_keywords= -o lmtp_discard_lhlo_keyword_address_maps="
# Have Postfix call logged-in users local, but not everyone, as static:all would.
clients=$(postconf -h local_header_rewrite_clients |
  sed -E -e 's/[, ]*(check_address_map[, ]+)?static:[^, ]*//g' \
    -e 's/[, ]*permit_sasl_authenticated//g' -e 's/^[, ]+//')
postconf "virtual_transport=scan-lmtp:inet:[127.0.0.1]:10024" \
  "local_header_rewrite_clients=${clients:+$clients, }permit_sasl_authenticated" \
  scan-lmtp_destination_rate_delay=0s scan-lmtp_transport_rate_delay=0s \
  scan-lmtp_destination_concurrency_limit=20 scan-lmtp_destination_recipient_limit=50
if postfix status; then
  echo "Reloading Postfix."
  postfix reload
fi
