#!/bin/sh
# What is the same for every instance belongs in the image.
set -eu
apt-get update
apt-get install -y nginx
echo "web 1.0" > /etc/image-release
