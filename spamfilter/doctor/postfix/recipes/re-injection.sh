saved=$(postconf -h config_directory)/spamfilter.saved
ours=':10025$'

# Lists settings, without this filter and the receive_override_options that were set for it.
theirs() {
  postconf "$@" 2>/dev/null | sed -E -e "/content_filter.*$ours/,\$ {/_override_/d}" -e "/$ours/d"
}

# Note the options of port 25 for the way out, unless an earlier run has done so.
if [ ! -f "$saved" ] || ! postconf -P smtp/inet 2>&1 | grep -E "$ours" >/dev/null; then
  postconf -F smtp/inet/type >"$saved"
  theirs -P smtp/inet >>"$saved"
fi

# Prints what port 25 had for a setting: its own value, or else the one in main.cf.
had() {
  { theirs -n; cat "$saved"; } | sed -nE "s,^(.*/)?$1 = *,,p" | tail -n 1 | tr -s ', ' ,
}
milter_options=$(sed -nE 's,^[^ ]*/([a-z_]*milter.*),-o {\1},p' "$saved" | tr '\n' ' ')

# Port 10026 takes scored mail, and passes it to the filters that port 25 had.
postconf -M "scanned/unix=scanned unix n - n - 0 cleanup -o message_size_limit=0 \
  -o hopcount_limit=$(($(postconf -hx hopcount_limit) + 1))"
postconf -M "127.0.0.1:10026/inet=127.0.0.1:10026 inet n - n - - smtpd \
  -o content_filter=$(had content_filter) -o smtpd_proxy_filter=$(had smtpd_proxy_filter) \
  $milter_options -o mx_override_options=$(had receive_override_options) \
  -o receive_override_options=no_unknown_recipient_checks,\$mx_override_options \
  -o cleanup_service_name=scanned -o message_size_limit=0 -o local_header_rewrite_clients= \
  -o mynetworks=127.0.0.0/8 -o smtpd_authorized_xforward_hosts=127.0.0.0/8 \
  -o smtpd_client_restrictions= -o smtpd_helo_restrictions= -o smtpd_sender_restrictions= \
  -o smtpd_relay_restrictions= -o smtpd_recipient_restrictions=permit_mynetworks,reject \
  -o smtpd_data_restrictions= -o smtpd_end_of_data_restrictions= -o smtpd_helo_required=no \
  -o smtpd_reject_unlisted_sender=no -o smtpd_client_event_limit_exceptions=static:all \
  -o smtpd_recipient_limit=10000 -o smtpd_timeout=300s -o smtpd_upstream_proxy_protocol= \
  -o smtpd_tls_security_level=none -o smtpd_tls_wrappermode=no -o smtpd_tls_req_ccert=no \
  -o smtpd_sasl_auth_enable=no -o smtpd_command_filter= -o smtpd_noop_commands= \
  -o smtpd_discard_ehlo_keywords= -o smtpd_discard_ehlo_keyword_address_maps="
