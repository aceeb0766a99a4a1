# Copy this to azure-pipelines.yml. bootcheck must be among the devDependencies of your package.json.
trigger: none

schedules:
  - cron: "17 3 * * *"
    displayName: Nightly
    branches:
      include: [main]
    always: true

jobs:
  - job: bootcheck
    timeoutInMinutes: 60
    cancelTimeoutInMinutes: 5
    pool:
      vmImage: ubuntu-24.04
    steps:
      - task: UseNode@1
        inputs:
          version: 22.x
      - bash: npm ci
        displayName: Install

      - bash: |
          set -e
          sudo snap install lxd
          sudo lxd waitready
          sudo lxd init --auto
          # A new group would need a new login, so the socket goes to one that the agent has.
          sudo chgrp "`id -gn`" /var/snap/lxd/common/lxd/unix.socket
          # Docker's firewall would cut the guests off.
          sudo iptables --policy FORWARD ACCEPT
        displayName: Set up LXD

      # Containers, since a hosted agent may have no KVM. On an agent that has, leave out --kind.
      - bash: >-
          npx --no-install bootcheck run --driver lxd --kind container --jobs 2 --retries 1
          --reporter junit=rendered/junit.xml --reporter html=rendered/report.html
        displayName: Boot every scenario
        timeoutInMinutes: 45

      - bash: npx --no-install bootcheck clean --kept
        displayName: Remove any guest that is left
        condition: always()

      - task: PublishTestResults@2
        condition: always()
        inputs:
          testResultsFormat: JUnit
          testResultsFiles: rendered/junit.xml

      # user-data is the one file that is not masked.
      - task: CopyFiles@2
        condition: always()
        inputs:
          SourceFolder: rendered
          Contents: |
            **
            !**/user-data
            !*/latest/**
          TargetFolder: $(Build.ArtifactStagingDirectory)

      - publish: $(Build.ArtifactStagingDirectory)
        artifact: bootcheck-$(System.JobAttempt)
        condition: always()
