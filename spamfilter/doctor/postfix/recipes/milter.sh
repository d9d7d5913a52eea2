saved=$(postconf -h config_directory)/spamfilter-milter.saved
own=$(postconf -F smtp/inet/type; postconf -P smtp/inet/smtpd_milters 2>/dev/null)
case $own in *mx_milters*) ;; *) printf '%s\n' "$own" >"$saved" ;; esac
milters=$({ postconf -hx smtpd_milters; postconf -Phx smtp/inet/smtpd_milters 2>/dev/null; } | tail -n 1)
case $milters in *:11332*) ;; *) milters="$milters inet:127.0.0.1:11332" ;; esac
postconf -P 'smtp/inet/smtpd_milters=$mx_milters'
postconf "mx_milters=$milters"
if postfix status; then
  echo "Reloading Postfix."
  postfix reload
fi
