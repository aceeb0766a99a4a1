## template: jinja
#cloud-config
packages: [nginx, jq]
write_files:
  - path: /var/www/html/index.html
    permissions: "0644"
    defer: true
    content: |
      <h1>Shop</h1>
      <p>Served by {{ v1.local_hostname }} in {{ v1.region }}, zone {{ ds.meta_data.imds.compute.zone }}.</p>
