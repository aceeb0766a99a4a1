#cloud-config
write_files:
  - path: /srv/site/health
    content: ok
  - path: /etc/systemd/system/site.service
    content: |
      [Service]
      ExecStart=/usr/bin/python3 -m http.server 8081 -d /srv/site
      [Install]
      WantedBy=multi-user.target
runcmd:
  - systemctl enable --now site
