#cloud-config
write_files:
  - path: /etc/systemd/system/worker.service
    content: |
      [Service]
      ExecStart=/bin/sleep infinity

      [Install]
      WantedBy=multi-user.target

bootcmd:
  - echo ran >> /var/log/bootcmd.count
runcmd:
  - echo ran >> /var/log/runcmd.count
  - systemctl enable --now worker
