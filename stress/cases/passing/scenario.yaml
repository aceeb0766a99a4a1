description: A service that answers
user_data: user-data.yaml
checks:
  - {http: ":8081/health", status: 200}
