# Runs on any backend. For one boot, as by hand: bootcheck run multipass-native --driver multipass --delivery native
user_data: cloud-init.yaml
checks:
  - file: /etc/greeting.conf
    mode: "0640"
  - file: /run/greeting
    content: {contains: hello from cloud-init}
  - service: greeting
    active: true
