import * as z from 'zod';

const path = z.string().min(1);
const headerValue = z.string().regex(/^[^\r\n]*$/, 'a MIME header has one line');
const vars = z.record(z.string(), z.json());

const part = z.strictObject({
  file: path.optional().describe('The file or Terraform template that holds the part.'),
  content: z.string().optional().describe('The part itself, instead of file.'),
  content_type: headerValue.optional().describe('Its MIME type, such as text/cloud-config. Default text/plain.'),
  filename: headerValue.optional().describe('The name that cloud-init saves it under.'),
  merge_type: headerValue.optional().describe('How cloud-init merges it with earlier parts.'),
  template: z.boolean().optional().describe('Whether this part is a Terraform template.'),
  vars: vars.optional().describe("Variables for this part alone, over the scenario's."),
});

const terraform = z.strictObject({
  dir: path.optional().describe("The folder of the root module. Default: the scenario's own."),
  resource: z
    .string()
    .min(1)
    .optional()
    .describe('The address of an instance, a resource or a module to take. Default: all with user-data.'),
  values: vars.optional().describe('Values that are known only after an apply, by address.'),
  plan: path.optional().describe('The output of `terraform show -json`, for what cannot be evaluated.'),
});

/** The keys of a scenario file that say what the user-data is. */
export const renderKeys = {
  user_data: path.optional().describe('The user-data file or Terraform template.'),
  parts: z
    .array(part)
    .min(1)
    .optional()
    .describe("The parts of a MIME message, built byte for byte as Terraform's cloudinit_config does."),
  terraform: terraform.optional().describe('A Terraform folder to take the user-data from.'),
  template: z
    .boolean()
    .optional()
    .describe(
      'Whether user_data is a Terraform template. By default it is if it has variables, or ends in .tftpl, .tpl or .tmpl.',
    ),
  gzip: z.boolean().optional().describe('Whether to compress. Default: true for parts, false for user_data.'),
  base64_encode: z
    .boolean()
    .optional()
    .describe(
      'As in cloudinit_config. The cloud undoes it, so the guest gets the same bytes. Default true; false needs `gzip: false`.',
    ),
  vars: vars.optional().describe('Variables for the template or the Terraform folder.'),
  var_files: z.array(path).optional().describe('.tfvars or .tfvars.json files.'),
  sensitive_vars: z.array(z.string()).optional().describe('The variables whose values are masked in all output.'),
};

export type RenderKeys = z.output<z.ZodObject<typeof renderKeys>>;
