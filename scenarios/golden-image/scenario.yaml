# yaml-language-server: $schema=../../schemas/scenario.json
description: nginx is in the image, and cloud-init only writes the page and, last, /health
user_data: cloud-init.yaml.tftpl
vars:
  environment: dev
guest:
  prepare:
    - script: install.sh
ready:
  http: /health
checks:
  - file: /etc/image-release
    content: web 1.0
  - http: /
    body: IaC-Lab (${environment})
