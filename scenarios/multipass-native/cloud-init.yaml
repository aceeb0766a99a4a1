#cloud-config
# Multipass's rewriting changes nothing here: there is no jinja, no quoted number and no list that it extends.
write_files:
  - path: /etc/greeting.conf
    # The tag survives where quotes would not.
    permissions: !!str 0640
    content: |
      GREETING=hello from cloud-init
  - path: /etc/systemd/system/greeting.service
    content: |
      [Unit]
      Description=Writes a greeting

      [Service]
      Type=oneshot
      RemainAfterExit=true
      EnvironmentFile=/etc/greeting.conf
      ExecStart=/bin/sh -c 'printenv GREETING > /run/greeting'

      [Install]
      WantedBy=multi-user.target
runcmd:
  - [systemctl, enable, --now, greeting.service]
