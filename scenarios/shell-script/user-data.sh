#!/bin/bash
set -euo pipefail

install -d /srv/status
echo "${HOSTNAME} is up" > /srv/status/index.html

cat > /etc/systemd/system/status.service <<'UNIT'
[Service]
ExecStart=/usr/bin/python3 -m http.server 8080 --directory /srv/status
User=nobody

[Install]
WantedBy=multi-user.target
UNIT
systemctl enable --now status
