import type { Page } from './page.js';

export const render = {
  title: 'Rules: rendering',
  about: 'Findings about templates, variables and [Terraform folders](../terraform.md).',
  sections: {
    Rules: {
      'missing-variable': [
        "A template uses a name that was not given, or a module's `variable` has no value. For `render`, the root's too. As in Terraform, a name on a branch that is not taken counts too.",
        "Give it with `vars`, a `.tfvars` file or `--var`. Write the shell's `${HOME}` as `$${HOME}`.",
      ],
      'template-escape': [
        "A `${...}` or `%{...}` is not valid HCL, as with `${#a[@]}`, `${X:-y}` and curl's `%{http_code}`. `${1}` is valid and renders as `1`, so it only warns.",
        'Double the first character: `$${`, `%%{`.',
      ],
      'template-value': ['A list, a map or null stands in text.', 'Use `jsonencode()`, `%{ for }` or `%{ if }`.'],
      'terraform-syntax': [
        "A `.tf` or `.tfvars` file, its JSON form or a directive does not parse; a name is declared twice; or a block has the wrong labels, a misspelt type or argument, or lacks one that Terraform itself requires. Providers' arguments are not checked.",
        'See the message.',
      ],
      'invalid-value': [
        "A value does not fit a function, an operator, a variable's type or its `validation`.",
        'See the message.',
      ],
      'undefined-reference': [
        'An expression names a variable, local, resource or output that is not declared.',
        "Declare it, or escape the shell's `${NAME}`.",
      ],
      'reference-cycle': ['Values need each other.', 'Break the cycle that the message shows.'],
      'unknown-value': [
        'The user-data is wholly unknown, which is exit 3. For `render`, it needs a value that is known only after an apply.',
        '`--set ADDRESS=VALUE`, `terraform.values` or `--plan`.',
      ],
      'unsupported-function': [
        'bootcheck does not have this function. `try()` and `can()` do not hide it.',
        'Use `--plan`.',
      ],
      'base64-required': [
        'The resource takes base64 in this attribute and got other text.',
        '`base64encode()` or `filebase64()`.',
      ],
      'file-unreadable': [
        'A file or module folder that the configuration names cannot be read.',
        'Start the path with `${path.module}`.',
      ],
      'file-encoding': [
        'A file that Terraform would read as text is UTF-16 or otherwise not UTF-8.',
        'Save it as UTF-8.',
      ],
      'render-limit': ['The input is past a [limit](../reference/limits.md).', 'Make it smaller.'],
      'image-differs': [
        'The resource asks for a Debian, another Ubuntu than 24.04 or an image that is not known, and you chose no image.',
        'Pick a closer guest with `--image`, or allow the rule.',
      ],
      'nested-template': [
        'A template calls `templatefile()`, which OpenTofu allows and Terraform refuses.',
        'Render the inner template first and pass it in.',
      ],
      'lone-carriage-return': [
        'After a CR with no LF, Terraform leaves every `${...}` of the template as it is.',
        'Remove the CR.',
      ],
      'config-not-read': [
        'A remote module is given what may be a piece of user-data, but is not installed.',
        'Run `terraform get` or `terraform init`, or use `--plan`.',
      ],
      'default-not-used': [
        "With this variable's default there is no machine, or the folder does not evaluate, so a value was [made up](../terraform.md#made-up-values).",
        'Give it with `--var`.',
      ],
      'old-syntax': ['Terraform took this up to 0.14 at the latest, and refuses it since.', 'Write what the fix says.'],
    },
  },
} satisfies Page;
