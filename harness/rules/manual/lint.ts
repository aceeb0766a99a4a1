import type { Page } from './page.js';

export const lint = {
  title: 'Rules: lint',
  about:
    'Findings about the config, [before any boot](../lint.md). Most errors become warnings where lint cannot be sure, as in a branch of a script.',
  sections: {
    'Ignored payloads': {
      'missing-header': [
        'Nothing says what the user-data is, so cloud-init ignores it. The rest is linted as if it had the header.',
        'Start with `#cloud-config` or `#!/bin/sh`.',
      ],
      'misspelt-header': [
        "`# cloud-config`, `#cloud-init`, `## template:jinja` and the like are not headers. Nor are `#!cloud-config`, `#!bash`, or a shell's `#!` above a config's keys.",
        'Spell it exactly.',
      ],
      'header-not-first': [
        'A comment or `---` comes before the header, or anything at all before the jinja header.',
        'Make the header the first line.',
      ],
      'byte-order-mark': ['An invisible BOM hides the header.', 'Save as UTF-8 without a BOM.'],
      'not-utf8': ['The file is UTF-16, or has bytes of another encoding.', 'Save as UTF-8.'],
      'indented-shebang': [
        'White space before `#!` stays in the saved script, which cannot start.',
        'Remove it; in Terraform use `<<-EOT`.',
      ],
      'missing-shebang': ['A script part or a boothook has no `#!` line.', 'Add one.'],
      'extra-base64': [
        'The user-data is encoded once too often. EC2 undoes one spare layer.',
        'Remove one `base64encode()`.',
      ],
      'bad-encoding': [
        'A part or a file is not the base64 or gzip that it claims to be.',
        'Encode it, or drop `encoding`.',
      ],
      'broken-mime': [
        'The top headers are missing or indented, or the boundaries do not match them.',
        'Mend them, or use `cloudinit_config`.',
      ],
      'unknown-part-type': [
        'No handler takes this content type, or a script is declared as cloud-config.',
        'Declare the right type.',
      ],
      'non-ascii-in-mime': [
        'In a MIME part without a transfer encoding, U+0080 to U+00FF drop the part and higher characters turn into `\\uXXXX`.',
        'Use ASCII, or base64 content.',
      ],
      'empty-user-data': ['The user-data or a cloud-config part has nothing in it.', 'Leave it out.'],
      'over-limit': [
        'The user-data is past [a limit](../reference/limits.md) of bootcheck.',
        'Fetch large files during the boot.',
      ],
    },
    YAML: {
      'yaml-syntax': [
        'cloud-init cannot read the YAML, or apply a JSON Patch, and discards the part.',
        'Check quotes and indentation.',
      ],
      'yaml-tab': ['A tab outside quotes, comments and block text.', 'Use spaces.'],
      'control-character': [
        'A character that YAML forbids, such as a raw escape.',
        'Delete it, or write `\\e` in double quotes.',
      ],
      'pasted-character': [
        'A no-break space, curly quote or dash where YAML or the shell needs the plain one. A warning in text that `echo` only prints.',
        'Retype it.',
      ],
      'not-a-map': ['The config is a list or plain text.', 'Write `key: value`.'],
      'duplicate-key': ['Only the last of two equal keys counts.', 'Join them.'],
      'colon-in-command': ['`: ` makes a command a map, and no command of the list runs.', 'Quote the command.'],
      'comment-cuts-value': ["` #` starts a YAML comment, even inside the shell's quotes.", 'Quote the value.'],
      'decimal-mode': ['`permissions: 644` is decimal, and gives mode 1204.', 'Write `"0644"`.'],
      'value-retyped': [
        'Unquoted `no`, `1.10`, `0755` or nothing is read as a boolean, a number or null. A warning when the value survives.',
        'Quote it, unless the finding says that the schema wants something else.',
      ],
    },
    Schema: {
      'unknown-key': ['cloud-init has no such key here.', 'Use the key that the finding suggests.'],
      schema: ['A wrong type or value, or a missing key. A warning when cloud-init copes.', 'Follow the message.'],
      'needs-newer-cloud-init': [
        'Cloud-init 26.1 accepts this key or type, and the older schema in use does not. What is inside it is not checked.',
        'Deploy an image with a recent cloud-init.',
      ],
      deprecated: ['It works, but can make the status "degraded".', 'Use its successor.'],
      'foreign-key': [
        "A key of another system, such as Amazon Linux's `repo_update`. A warning for upstream's keys, or when the image's own is set too.",
        "Use the image's key.",
      ],
      'not-in-image': [
        '[The image](../images.md) has no such unit, package or program, such as `sshd.service` or `awscli` on Ubuntu 24.04. It only warns where a resource does not tell its image, and of a command that needs a running sshd.',
        'Use the name that the finding gives, or name the real image with `--image`.',
      ],
      'network-in-user-data': ['`network` is never read from user-data.', 'Configure the interface in the cloud.'],
    },
    Order: {
      'owner-before-user': [
        'The owner or group does not exist when the file is written; later files are skipped too.',
        'Add `defer: true`.',
      ],
      'home-before-user': [
        "A file under `/home/NAME` makes that home root's before the user exists.",
        'Add `defer: true` and `owner`.',
      ],
      'bootcmd-too-early': [
        '`bootcmd` or a boothook uses a file, user or package that comes later.',
        'Move it to `runcmd`.',
      ],
      'not-executable': ['A written file is run without an execute bit.', 'Add `permissions: "0755"`.'],
      'lost-in-merge': [
        "A part's list or map replaces another's or is dropped, or two scripts share a file name.",
        'Set `merge_how`; rename the part.',
      ],
      'bad-merge-rule': [
        'The merge rule is malformed or has no `dict()`, so the part is left out.',
        'Use `list(append)+dict(no_replace,recurse_list)+str()`.',
      ],
    },
    Shell: {
      'shell-syntax': [
        "The shell cannot read the code, a here-document never ends, or a space follows a line's last backslash. Like the other rules of shell code, only a warning in a written script that no command, unit or crontab starts.",
        'Check quotes and closing keywords.',
      ],
      'bash-syntax': [
        'Bash syntax under `/bin/sh`, which runs `runcmd` and `bootcmd`. It only warns if the image, or `yum` and its like, say that `sh` is bash, as do `foreign-key` and `user-in-own-group`.',
        'Write POSIX shell, or run it with bash.',
      ],
      'list-form-command': [
        'In a list every item is quoted, so `>`, pipes, `$` and `*` are plain text.',
        'Write the command as a string.',
      ],
      'sudo-redirect': [
        '`sudo` does not cover `>`. A warning where it works because cloud-init is root.',
        'Pipe into `tee`.',
      ],
      'heredoc-expands': [
        'An unquoted here-document replaces a variable that the script never sets.',
        "Write `<<'EOF'`.",
      ],
      'unset-variable': ['Nothing sets this variable.', 'Set it, or use single quotes.'],
      'su-without-command': [
        '`su - app` or `sudo -iu app` on its own does not change the user of the next lines.',
        'Hand it the commands.',
      ],
      'home-unset': [
        '`git config --global` and paths from `$HOME/` need `HOME`, which cloud-init does not set.',
        'Set `HOME=/root`.',
      ],
      'apt-without-yes': ['Apt or dnf aborts when it has a question.', 'Add `-y`.'],
      'waits-for-cloud-init': ['The command waits for cloud-init, which waits for the command.', 'Remove it.'],
      'unit-deadlock': [
        'A command waits for a unit that is ordered after cloud-init. Warnings: a unit started from `bootcmd`, and an ordering cycle on the next boot.',
        'Use `--no-block`, and `WantedBy=cloud-init.target`.',
      ],
      'reboot-before-end': ['A reboot cuts off later commands, or repeats on every boot.', 'Use `power_state`.'],
      'exit-before-end': ['`exit` in one entry skips all later ones.', 'Remove it.'],
      'crlf-script': ['A script keeps CRLF line endings that cloud-init does not convert.', 'Save it with LF.'],
      'cr-line-ends': [
        'The lines of a script or a jinja template end in CR alone, so it is read as one line.',
        'Save it with LF.',
      ],
    },
    'Template layers': {
      'double-dollar': [
        '`$$name` reaches the shell, where `$$` is the process id.',
        'Write `$name`; only `${` needs doubling.',
      ],
      'variable-without-braces': [
        '`$name` is a template variable, which Terraform substitutes only in braces, and nothing in the user-data sets it.',
        'Write `${name}`.',
      ],
      'value-altered': [
        'The shell, `sed` or YAML changes a value that Terraform puts in: at a `$`, a quote, a space, an `&` or a line end. In a script that nothing starts it only warns.',
        'Quote it as the fix says.',
      ],
      'multiline-value': [
        'Only the first line of an interpolated value is indented.',
        'Use `indent()` or `jsonencode()`.',
      ],
      'not-a-template': [
        "A file that is not rendered has Terraform's `${...}` or `%{ if }`. Where that breaks the config, one error replaces those that follow from it. Otherwise a warning, outside code with a `${...}` of its own, such as shell, Bicep or JavaScript; in file content, only lower-case names count.",
        'Give variables, name it `*.tftpl`, or use `templatefile()`.',
      ],
      'jinja-without-header': [
        'Instance data such as `{{ v1.region }}` without the jinja header. A bare `{{ instance_id }}` in a file or a command is a warning, or nothing when another program evidently fills it in.',
        'Start with `## template: jinja`.',
      ],
      'jinja-not-rendered': [
        'The jinja header is not first, or is in a part declared as another type, or the jinja is inside encoded content.',
        'Move it up; declare `text/jinja2`; write plain text.',
      ],
      'jinja-syntax': ['Jinja cannot read a tag, and cloud-init drops the template.', 'Mend the tag.'],
      'jinja-foreign-braces': [
        'Braces meant for another program: `{{.ID}}`, `{{ app_name }}`, `${#list}`.',
        'Wrap them in `{% raw %}`.',
      ],
      'jinja-undefined': [
        '`v1` has no such key, or a hyphen is read as a minus.',
        'Use the key that the finding suggests.',
      ],
    },
    'Lock-outs': {
      'users-without-default': [
        "`users` leaves out the image's or Azure's admin account. An error when a key or password meant for it reaches nobody and no listed user has a login.",
        'Add `- default`.',
      ],
      'password-locked': ['A password is set, and `lock_passwd` is true by default.', 'Add `lock_passwd: false`.'],
      'password-not-hashed': ['`passwd` holds plain text.', 'Give a hash.'],
      'user-in-own-group': [
        "A group has the user's name already, so `useradd` fails.",
        'Remove the group, or set `primary_group`.',
      ],
    },
    Cloud: {
      'size-limit': [
        "Over Azure's 65,535 or EC2's 16,384 bytes, or [another resource's limit](../reference/supported.md#terraform-resources). The finding gives the size after gzip. Compressed data within 1% of the limit only warns, since Terraform's gzip may differ that much.",
        'Compress or shorten it.',
      ],
      'secret-in-user-data': [
        'A password, token or private key is [in the user-data](../secrets.md), typed in or through a variable. The value is masked in all output.',
        'Fetch it during the boot.',
      ],
      'azure-network-config': [
        'A network file of your own competes with the one that cloud-init writes on Azure.',
        'Configure the interface in Azure.',
      ],
    },
  },
} satisfies Page;
