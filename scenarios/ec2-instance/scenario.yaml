# yaml-language-server: $schema=../../schemas/scenario.json
description: An EC2 instance from Terraform, with a gzipped yamlencode part and a templated script part
tags: [ec2, terraform]
terraform: {dir: ., resource: aws_instance.worker}
checks:
  - file: /etc/worker/config.json
    content: '{"queues":["billing","mail"]}'
  - command: stat -c %U /var/spool/worker/billing
    stdout: worker
  - command: cloud-init query v1.region
    stdout: eu-west-1
