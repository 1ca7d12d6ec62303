# A panel that is named in advance, such as selection.features=[GBP5,DUSP3,KLF2].
name: fixed
features: []
