name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  ubuntu:
    name: Ubuntu 24.04 VMs on ${{ matrix.driver }}
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        driver: [lxd, multipass]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
      - run: npm ci

      - name: Let guests through Docker's firewall
        run: sudo iptables --policy FORWARD ACCEPT

      - name: Set up LXD
        if: matrix.driver == 'lxd'
        run: |
          sudo snap install lxd
          sudo lxd waitready
          sudo lxd init --auto
          # A new group would need a new login, so the socket goes to one that the runner has.
          sudo chgrp "$(id -gn)" /var/snap/lxd/common/lxd/unix.socket

      - name: Set up Multipass
        if: matrix.driver == 'multipass'
        timeout-minutes: 10
        run: |
          sudo snap install multipass
          until sudo multipass list; do sleep 2; done
          # The daemon trusts its first client, which was root. Any other needs a passphrase.
          passphrase=$(openssl rand -hex 16)
          sudo multipass set "local.passphrase=$passphrase"
          until multipass authenticate "$passphrase"; do sleep 2; done

      - run: node dist/bootcheck.js doctor --driver ${{ matrix.driver }}

      - name: Boot every scenario
        timeout-minutes: 60
        env:
          BOOTCHECK_DRIVER: ${{ matrix.driver }}
          BOOTCHECK_KIND: vm
          BOOTCHECK_IMAGE: "24.04"
          BOOTCHECK_JOBS: "2"
          BOOTCHECK_TIMEOUT: 10m
        run: sh scripts/nightly.sh

      - name: Test the driver on the real Multipass
        if: ${{ !cancelled() && matrix.driver == 'multipass' }}
        timeout-minutes: 60
        run: make test-multipass

      - name: Remove any guest that is left
        if: always()
        run: node dist/bootcheck.js clean --kept

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: nightly-${{ matrix.driver }}
          retention-days: 14
          # user-data is the one file that is not masked.
          path: |
            rendered/nightly
            !rendered/nightly/**/user-data
