#cloud-config
write_files:
  - path: /etc/systemd/system/worker.service
    content: |
      [Service]
      ExecStart=/bin/sh -c 'sleep 7; exit 1'
      [Install]
      WantedBy=multi-user.target
runcmd:
  - systemctl enable --now worker
