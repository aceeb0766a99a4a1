import { z } from 'zod';

/** The keys of a scenario file that say what the user-data is. */
export const renderKeys = {
  user_data: z.string().min(1).optional().describe('The user-data file or Terraform template.'),
  template: z.boolean().optional().describe('Whether user_data is a Terraform template.'),
  vars: z.record(z.string(), z.json()).optional().describe('Variables for the template.'),
  var_files: z.array(z.string()).optional().describe('.tfvars or .tfvars.json files.'),
};

export type RenderKeys = z.output<z.ZodObject<typeof renderKeys>>;
