#cloud-config
runcmd:
  - cat /etc/app/missing.conf | tee /srv/app.conf
  - touch /srv/done
