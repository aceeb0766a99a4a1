# Gives the disks their cloud's names before cloud-init looks for them. $1 is the temporary disk, if there is one.
set -e
udevadm control --reload
udevadm trigger --subsystem-match=block --action=change
udevadm settle
if [ -z "${1-}" ] || [ -n "$(blkid -p "$1")" ]; then exit; fi
# It comes with an MBR, one partition of NTFS's type, and a file system. cloud-init makes a new one, unless the config's
# `fs_setup` has replaced that entry.
echo ,,7 | sfdisk --quiet --label dos "$1"
udevadm settle
mkfs.ext4 -q -T largefile -E lazy_journal_init=1,nodiscard "$1-part1"
udevadm settle
