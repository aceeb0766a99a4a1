# yaml-language-server: $schema=../../schemas/scenario.json
description: nginx from a Terraform template with jinja, and /health as the last step
user_data: cloud-init.yaml.tftpl
vars:
  environment: dev
checks:
  - file: /var/www/html/index.html
    mode: "0644"
    content: { contains: "IaC-Lab (${environment})" }
  - http: /
    status: 200
    body: { contains: "Served by ${hostname}" }
  - http: /health
    status: 200
    body: ok
  - service: nginx
    active: true
    enabled: true
