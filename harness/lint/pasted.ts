export const ODD_SPACE = /[\xa0\u1680\u2000-\u200d\u202f\u205f\u2060\u3000\ufeff]/;
