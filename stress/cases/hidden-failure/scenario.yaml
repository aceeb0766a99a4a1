description: A failure inside a pipeline, which cloud-init does not report
user_data: user-data.yaml
