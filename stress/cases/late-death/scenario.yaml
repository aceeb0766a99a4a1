description: A service that dies seconds after cloud-init has ended
user_data: user-data.yaml
