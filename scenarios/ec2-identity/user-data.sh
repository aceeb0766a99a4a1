#!/bin/bash
set -euo pipefail

imds=http://169.254.169.254/latest
token=$(curl -fsS -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' "$imds/api/token")
get() { curl -fsS -H "X-aws-ec2-metadata-token: $token" "$imds/$1"; }

get dynamic/instance-identity/document > /etc/instance-identity.json
role=$(get meta-data/tags/instance/Role)
jq -r --arg role "$role" '"\($role) on \(.instanceType) in \(.availabilityZone), \(.region)"' \
  /etc/instance-identity.json > /etc/placement
